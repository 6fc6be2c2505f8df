package action

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/registry"
)

const stdin = "-"

// inputFlags are the flags that every action takes.
type inputFlags struct {
	replyFlags
	input, inputFile  string
	fieldFiles, nulls []string
}

// bind takes a nil action for a command that can run any.
func (f *inputFlags) bind(cmd *cobra.Command, action *registry.Action) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.input, "input", "", "the whole input: `JSON`, @FILE, or - for stdin")
	flags.StringVar(&f.inputFile, "input-file", "", "read the whole input from `FILE`; - is stdin")
	flags.StringArrayVar(&f.fieldFiles, "field-file", nil, "read one field from a file, as `NAME=FILE`; - is stdin")
	flags.StringArrayVar(&f.nulls, "null", nil, "send `FIELD` as null")
	f.replyFlags.bind(flags, action)
}

// builder assembles one call's input. It starts from the whole input, and then
// sets single fields, each from at most one source.
type builder struct {
	inputFlags
	app                    *app.App
	action                 *registry.Action
	hasInput, hasInputFile bool
	literals               []literal
	files                  openFiles
}

// literal is an argument, or every occurrence of a field's flag.
type literal struct {
	field registry.Field
	texts []string
}

// assignment is a field's value, the file that holds it, or the files to attach.
type assignment struct {
	field  registry.Field
	value  json.RawMessage
	file   string
	attach []localFile
}

func (f *inputFlags) builder(a *app.App, action *registry.Action, flags *pflag.FlagSet) *builder {
	return &builder{
		inputFlags: *f, app: a, action: action,
		hasInput: flags.Changed("input"), hasInputFile: flags.Changed("input-file"),
	}
}

func (b *builder) mayHoldArguments() bool {
	return b.hasInput || b.hasInputFile || len(b.fieldFiles) > 0
}

// build finds every mistake on the line before it reads a file, so that a
// refused command leaves stdin unread.
func (b *builder) build(ctx context.Context) (in registry.Input, err error) {
	inputFile, err := b.wholeInputFile()
	if err != nil {
		return in, err
	}
	assignments, err := b.assignments()
	if err != nil {
		return in, err
	}
	if err := checkSources(assignments, inputFile); err != nil {
		return in, err
	}
	whole := []byte(b.input)
	if inputFile != "" {
		if whole, err = b.app.ReadText(ctx, inputFile, registry.MaxInput); err != nil {
			return in, err
		}
	}
	if b.hasInput || b.hasInputFile {
		if in, err = registry.ParseInput(whole); err != nil {
			return in, err
		}
	}
	for _, set := range assignments {
		if set.file != "" {
			if set.value, err = b.readField(ctx, set.field, set.file); err != nil {
				return in, err
			}
		}
		if set.attach != nil {
			if set.value, err = b.attach(ctx, &in, set.field, set.attach); err != nil {
				return in, err
			}
		}
		if err := in.Set(set.field, set.value); err != nil {
			return in, err
		}
	}
	return in, nil
}

// wholeInputFile is "" when the whole input is inline or absent.
func (b *builder) wholeInputFile() (string, error) {
	name, isFile := strings.CutPrefix(b.input, "@")
	switch {
	case b.hasInput && b.hasInputFile:
		return "", usage("--input and --input-file are both given").WithHint("leave out one of them")
	case b.hasInputFile:
		name = b.inputFile
	case !isFile && name != stdin:
		return "", nil
	}
	if name == "" {
		return "", usage("the input file's name is empty").WithHint("name a file, or - for stdin")
	}
	return name, nil
}

func (b *builder) assignments() ([]assignment, error) {
	var all []assignment
	attach := func(field registry.Field, text string) {
		at := slices.IndexFunc(all, func(set assignment) bool { return set.field.Address() == field.Address() })
		if at < 0 || field.Type != registry.TypeArray {
			at, all = len(all), append(all, assignment{field: field})
		}
		all[at].attach = append(all[at].attach, parseLocalFile(text))
	}
	for _, given := range b.literals {
		if given.field.File {
			for _, text := range given.texts {
				attach(given.field, text)
			}
			continue
		}
		if given.field.Secret {
			name := shortName(given.field)
			return nil, usage("%s is a secret, and a command line is visible to other users", name).
				WithHint("use --field-file %s=FILE, or %s=- for stdin", name, name)
		}
		value, err := literalValue(given.field, given.texts)
		if err != nil {
			return nil, err
		}
		all = append(all, assignment{field: given.field, value: value})
	}
	for _, pair := range b.fieldFiles {
		name, file, _ := strings.Cut(pair, "=")
		if name == "" || file == "" {
			return nil, usage("--field-file needs a field and a file").WithHint("write --field-file NAME=FILE, or NAME=- for stdin")
		}
		field, err := findField(b.action, name)
		if err != nil {
			return nil, err
		}
		if b.takesFiles(field) {
			attach(field, file)
		} else {
			all = append(all, assignment{field: field, file: file})
		}
	}
	for _, name := range b.nulls {
		field, err := findField(b.action, name)
		if err != nil {
			return nil, err
		}
		all = append(all, assignment{field: field, value: json.RawMessage("null")})
	}
	return all, nil
}

func checkSources(assignments []assignment, inputFile string) error {
	stdinTaken := inputFile == stdin
	for i, set := range assignments {
		for _, file := range append([]localFile{{path: set.file}}, set.attach...) {
			if file.path == stdin && stdinTaken {
				return usage("stdin is asked for twice").WithHint("read all but one of the values from files")
			}
			stdinTaken = stdinTaken || file.path == stdin
		}
		if slices.ContainsFunc(assignments[:i], func(earlier assignment) bool { return earlier.field.Address() == set.field.Address() }) {
			return usage("%s is given twice", shortName(set.field)).WithHint("give it once: directly, with --field-file or with --null")
		}
	}
	return nil
}

// findField takes a field's flag, its GROUP.NAME, or a name that is unique.
func findField(action *registry.Action, name string) (registry.Field, error) {
	var named []registry.Field
	var known []string
	for _, field := range action.Fields {
		if name != "" && name == field.Flag || name == field.Address() {
			return field, nil
		}
		if name == field.Name {
			named = append(named, field)
		}
		known = append(known, shortName(field))
	}
	if len(named) == 1 {
		return named[0], nil
	}
	if len(named) > 1 {
		return registry.Field{}, usage("%s has several fields named %q", action.ID, name).
			WithHint("write %s or %s", named[0].Address(), named[1].Address())
	}
	// This comes last, because a field's own name may hold a dot.
	for _, field := range action.Fields {
		if key, inside := strings.CutPrefix(name, field.Name+"."); inside && field.Type == registry.TypeObject {
			return registry.Field{}, usage("%q is inside the field %s", key, field.Name).
				WithHint(`give the field as JSON, as in --%s '{%q:null}'`, field.Flag, key)
		}
	}
	return registry.Field{}, app.Unknown("field", name, known, "see 'calternal action explain "+action.ID+"'")
}

// readField keeps a body's text byte for byte. A secret or a parameter is one
// line, so it loses the line endings that editors and echo add.
func (b *builder) readField(ctx context.Context, field registry.Field, file string) (json.RawMessage, error) {
	if b.isBytes(field) || b.holdsBytes(field) {
		return b.readBytes(ctx, file)
	}
	content, err := b.app.ReadText(ctx, file, registry.MaxInput)
	if err != nil {
		return nil, err
	}
	text := string(content)
	if field.Secret || field.Group != registry.GroupBody {
		text = strings.TrimRight(text, "\r\n")
	}
	return encode(shortName(field)+" in "+app.FileLabel(file), field.Type, text)
}

// readBytes gives a file's exact bytes as base64.
func (b *builder) readBytes(ctx context.Context, file string) (json.RawMessage, error) {
	const most = registry.MaxInput / 4 * 3
	content, err := b.app.ReadBytes(ctx, file, most)
	if err != nil {
		return nil, err
	}
	if len(content) == most {
		return nil, invalid("%s is too large: as base64 it passes the input limit of %d KiB", app.FileLabel(file), registry.MaxInput>>10).
			WithHint("send chunks of 64 KiB, or use 'calternal put'")
	}
	return json.RawMessage(`"` + base64.StdEncoding.EncodeToString(content) + `"`), nil
}
