package action

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/registry"
)

const inputHelp = "Also: --input JSON|@FILE|-, --input-file FILE, --field-file NAME=FILE, --null F"

// newVerbCommand maps path parameters to arguments, and other fields to flags.
func newVerbCommand(a *app.App, action *registry.Action) *cobra.Command {
	cmd := &cobra.Command{
		Use:               synopsis(action),
		Long:              describe(action),
		Example:           exampleOf(a, action).wrapped(),
		Annotations:       map[string]string{},
		ValidArgsFunction: completeArguments(action),
	}
	var in inputFlags
	in.bind(cmd)
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { flag.Annotations = map[string][]string{app.HelpOmit: nil} })
	if len(action.Fields) > 0 || action.RequestEncoding != "" {
		cmd.Annotations[app.HelpFooter] = inputHelp
	}
	completeFieldNames(cmd, action)

	for _, field := range action.Fields {
		if field.Group == registry.GroupPath || field.Secret {
			cmd.Annotations[app.HelpArguments] += spelling(field) + "\t" + meaning(field) + "\n"
		}
		if field.Group != registry.GroupPath {
			addFlag(cmd, field)
		}
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		input := in.builder(a, action, cmd.Flags())
		var names []string
		for i, field := range pathFields(action) {
			if i < len(args) {
				input.literals = append(input.literals, literal{field, args[i : i+1]})
			}
			names = append(names, argumentName(field))
		}
		if len(args) > len(names) || !input.mayHoldArguments() {
			if err := app.Args(names...)(cmd, args); err != nil {
				return err
			}
		}
		for _, field := range action.Fields {
			if flag := cmd.Flags().Lookup(field.Flag); flag != nil && flag.Changed {
				input.literals = append(input.literals, literal{field, flagTexts(flag)})
			}
		}
		return run(cmd.Context(), a, action, input)
	}
	return app.AcceptAll(cmd)
}

// addFlag declares numbers as text: pflag would read 010 as 8, and round.
func addFlag(cmd *cobra.Command, field registry.Field) {
	switch field.Type {
	case registry.TypeBoolean:
		cmd.Flags().Bool(field.Flag, false, meaning(field))
	case registry.TypeArray:
		cmd.Flags().StringArray(field.Flag, nil, meaning(field))
	default:
		cmd.Flags().String(field.Flag, "", meaning(field))
	}
	flag := cmd.Flags().Lookup(field.Flag)
	flag.Annotations = map[string][]string{app.HelpPlaceholder: {placeholder(field)}}
	// A secret's flag exists only so that using it gets an explanation.
	flag.Hidden = field.Secret
	completeFlag(cmd, field.Flag, choices(field))
}

func flagTexts(flag *pflag.Flag) []string {
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return []string{flag.Value.String()}
}

func pathFields(action *registry.Action) []registry.Field {
	return slices.DeleteFunc(slices.Clone(action.Fields), func(field registry.Field) bool { return field.Group != registry.GroupPath })
}

// synopsis is the verb with everything that it requires.
func synopsis(action *registry.Action) string {
	words := []string{action.Verb}
	for _, field := range action.Fields {
		if field.Required {
			words = append(words, spelling(field))
		}
	}
	return strings.Join(words, " ")
}

func describe(action *registry.Action) string {
	text := strings.TrimSuffix(oneLine(action.Help), ".") + ". " + oneLine(action.Description)
	return strings.TrimSpace(text) + "\n" + effect(action)
}

func effect(action *registry.Action) string {
	switch {
	case action.Mutates:
		return "Changes data, so it needs --confirm. --dry-run shows the request instead."
	case action.Paged:
		return "Changes nothing. Shows one page; --all reads every page."
	default:
		return "Changes nothing."
	}
}

// spelling is how a field is written on the command line.
func spelling(field registry.Field) string {
	switch {
	case field.Secret:
		return "--field-file " + shortName(field) + "=FILE"
	case field.Group == registry.GroupPath:
		return argumentName(field)
	default:
		return strings.TrimSpace("--" + field.Flag + " " + placeholder(field))
	}
}

func shortName(field registry.Field) string { return cmp.Or(field.Flag, field.Name) }

func argumentName(field registry.Field) string { return strings.ToUpper(field.Name) }

func placeholder(field registry.Field) string {
	if field.Type == registry.TypeBoolean {
		return ""
	}
	switch scalarType(field) {
	case registry.TypeString:
		return "TEXT"
	case registry.TypeInteger:
		return "INT"
	case registry.TypeNumber:
		return "NUMBER"
	case registry.TypeBoolean:
		return "BOOL"
	default:
		return "JSON"
	}
}

// meaning is a field's help, followed by the rules that its name does not show.
func meaning(field registry.Field) string {
	var notes []string
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	note(field.Required && field.Group != registry.GroupPath, "required")
	note(len(field.Enum) > 0, "one of: "+strings.Join(field.Enum, ", "))
	note(field.Type == registry.TypeArray && !field.Secret, "repeatable")
	note(field.Default != "" && field.Default != "false", "default "+field.Default)
	note(field.Nullable, "may be null")
	help := strings.TrimSuffix(field.Help, ".")
	if len(notes) > 0 {
		help += " (" + strings.Join(notes, "; ") + ")"
	}
	return oneLine(help)
}
