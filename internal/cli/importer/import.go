// Package importer is `calternal registry`, which makes a registry from an OpenAPI
// document and keeps a profile's registry up to date.
//
// A document's references lead only to files in its own folder or below it. A failed
// import leaves the last registry as it was.
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/textfile"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/registry/generate"
)

const maxOverrides = 1 << 20

// Command returns the registry command.
func Command() app.Command {
	return app.Command{Name: "registry", Summary: "Make a registry from any OpenAPI document", Build: newRegistry}
}

// job is one import. Its fields are as the user gave them.
type job struct{ source, overrides, output string }

func newRegistry(a *app.App) *cobra.Command {
	var j job
	cmd := &cobra.Command{
		Use:   "import [SOURCE] (--output FILE | --profile NAME)",
		Short: "Make a registry from an OpenAPI or Swagger document",
		Long: `Make a registry from an OpenAPI 3 or Swagger 2.0 document, in JSON or YAML. SOURCE is a file, a URL or - for stdin; ` +
			`without it, the current server gives its own. A profile keeps the registry and remembers SOURCE; a new one needs --server.

NAME.calternal.yaml beside the document NAME.yaml can set an operation's area, verb, help, literal_slashes, read_only and paging. ` +
			`The paging styles are link, next, cursor, after, page, offset and none, as in:
operations: {listPets: {paging: {style: cursor, param: after, next: meta.end}}}`,
		Example: `calternal registry import openapi.yaml --output api.json
calternal registry import openapi.yaml --profile shop \
  --server https://shop.example`,
		Args:              app.Args("[SOURCE]"),
		ValidArgsFunction: complete.LocalFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				if j.source = args[0]; j.source == "" {
					return app.Missing(cmd, "SOURCE")
				}
			}
			switch {
			case j.output != "":
				return importToFile(cmd.Context(), a, j)
			case a.TargetFlags.Profile != "":
				return importToProfile(cmd.Context(), a, j)
			}
			return app.Missing(cmd, "--output FILE or --profile NAME")
		},
	}
	cmd.Flags().StringVar(&j.output, "output", "", "write the registry to `FILE`, or - for stdout")
	cmd.Flags().StringVar(&j.overrides, "overrides", "", "read names, paging and the rest from `FILE`")
	return app.Subcommands(cmd, &cobra.Command{
		Use:   "refresh",
		Short: "Import a profile's document again",
		Long: "Import the profile's document again, from where it first came, and say which commands are new, " +
			"which are gone and which now call another route. --dry-run only says so.",
		Example: "calternal registry refresh --profile shop",
		Args:    app.Args(),
		RunE:    func(cmd *cobra.Command, _ []string) error { return refresh(cmd.Context(), a) },
	})
}

// report is the result of an import.
type report struct {
	Output  string `json:"output"`
	Profile string `json:"profile,omitempty"`
	DryRun  bool   `json:"dry_run,omitempty"`
	generate.Imported
	*changes
}

func importToFile(ctx context.Context, a *app.App, j job) error {
	if j.output == "-" && a.Printer().Machine() && !a.DryRun {
		return failure.New(failure.Usage, "--output - leaves no room on stdout for --json or --jq").WithHint("name a file, or leave one of them out")
	}
	if j.output != "-" {
		if err := checkOutput(a, j.output); err != nil {
			return err
		}
	}
	_, imported, err := j.run(ctx, a)
	if err != nil {
		return err
	}
	if !a.DryRun {
		if err := a.WriteFile(j.output, imported.Registry); err != nil || j.output == "-" {
			return err
		}
		defer a.Printer().Chatter("use it with 'calternal --registry %s action areas'", output.ShellQuote(j.output))
	}
	return report{Output: j.output, Imported: imported}.print(a)
}

// checkOutput lets a registry be replaced without --confirm, since it can be made again.
func checkOutput(a *app.App, file string) error {
	a.Confirm = a.Confirm || a.DryRun || isRegistry(file)
	return a.CheckFile(file)
}

func isRegistry(file string) bool {
	// Opening a pipe or a device could wait for ever.
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return false
	}
	text, err := textfile.ReadFile(file, generate.MaxDocument)
	if err == nil {
		_, err = registry.Parse(string(text))
	}
	return err == nil
}

// run reads the source and imports it. It names on stderr whatever was left out.
func (j job) run(ctx context.Context, a *app.App) (from *source, imported generate.Imported, err error) {
	if from, err = readSource(ctx, a, j.source); err != nil {
		return nil, imported, err
	}
	options, overrides := generate.Options{Folder: from.folder}, j.overrides
	if overrides == "" && from.file {
		overrides = overridesBeside(j.source)
	}
	mistaken := func(err error) error {
		return failure.New(failure.InvalidInput, "cannot use %s: %w", overrides, err).
			WithHint("correct it; 'calternal registry import --help' says what it can hold")
	}
	if overrides != "" {
		text, err := a.ReadText(ctx, overrides, maxOverrides)
		if err != nil {
			return nil, imported, err
		}
		if options.Overrides, err = generate.ParseOverrides(text); err != nil {
			return nil, imported, mistaken(err)
		}
		// It can turn a write into a read, so its use is never silent.
		if j.overrides == "" {
			a.Printer().Notice("using the overrides in %s", overrides)
		}
	}
	document := from.document
	from.document = nil // The import can then free it.
	imported, err = options.Import(document)
	switch {
	case ctx.Err() != nil:
		return nil, imported, ctx.Err()
	case errors.As(err, new(generate.OverridesError)):
		return nil, imported, mistaken(err)
	case err != nil:
		return nil, imported, failure.New(failure.InvalidInput, "cannot import %s: %w", from.name, err).
			WithHint("give an OpenAPI 3.0, 3.1 or 3.2 or Swagger 2.0 document, as JSON or YAML")
	}
	notify(a, imported)
	if imported.Actions == 0 {
		err = failure.New(failure.InvalidInput, "%s has no operation that can be imported", from.name).WithHint(`check its "paths"; nothing was written`)
	}
	return from, imported, err
}

// overridesBeside returns the overrides file of a document, or "" if it has none.
func overridesBeside(document string) string {
	stem := strings.TrimSuffix(document, filepath.Ext(document))
	for _, extension := range []string{".yaml", ".yml", ".json"} {
		if _, err := os.Lstat(stem + ".calternal" + extension); err == nil {
			return stem + ".calternal" + extension
		}
	}
	return ""
}

func notify(a *app.App, imported generate.Imported) {
	const maxUnresolved = 5
	for i, reference := range imported.Unresolved {
		if i == maxUnresolved {
			a.Printer().Notice("did not follow %d more references; --json lists them", len(imported.Unresolved)-i)
			break
		}
		a.Printer().Notice("did not follow %s", reference)
	}
	for _, skipped := range imported.Skipped {
		a.Printer().Notice("skipped %s (%s %s): %s", skipped.ID, skipped.Method, skipped.Path, skipped.Reason)
	}
	for _, warning := range imported.Warnings {
		a.Printer().Notice("kept %s, but %s", warning.ID, warning.Reason)
	}
}

func (r report) print(a *app.App) error {
	if r.DryRun = a.DryRun; a.Printer().Machine() {
		return a.Printer().Value(r, nil)
	}
	did := "wrote"
	if a.DryRun {
		did = "would write"
	}
	text := fmt.Sprintf("%s %s (actions: %d, areas: %d, skipped: %d)\n", did, output.Clean(r.Output), r.Actions, r.Areas, len(r.Skipped))
	return app.WriteText(a.Stdout, text+cmp.Or(r.changes, &changes{}).String())
}
