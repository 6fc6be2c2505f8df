package action

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/registry"
)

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
	in.bind(cmd, action)
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { flag.Annotations = map[string][]string{app.HelpOmit: nil} })
	if action.ResponseEncoding.Enveloped() {
		cmd.Flags().Lookup("output").Annotations = nil
	}
	cmd.Annotations[app.HelpBrief] = headline(action) + "\n" + effect(action)
	cmd.Annotations[app.HelpMore] = "In full: " + program(a) + " action explain " + output.ShellQuote(action.ID)
	completeFieldNames(cmd, action)

	for _, field := range action.Fields {
		if field.Group == registry.GroupPath || field.Secret {
			cmd.Annotations[app.HelpArguments] += syntax(field) + "\t" + fieldHelp(field) + "\n"
		}
	}
	for _, required := range []bool{true, false} {
		for _, field := range action.Fields {
			if field.Group != registry.GroupPath && field.Required == required {
				addFlag(cmd, field)
			}
		}
	}
	// This runs before the global flags are checked, so their errors get the note too.
	cmd.Args = func(cmd *cobra.Command, _ []string) error {
		a.NoteShadowed(action, cmd.Flags())
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		input := in.builder(a, action, cmd.Flags())
		if err := addLiterals(input, cmd, args); err != nil {
			return err
		}
		return run(cmd.Context(), a, action, input)
	}
	return app.AcceptAll(cmd)
}

// addLiterals hands the line's arguments and field flags to input.
func addLiterals(input *builder, cmd *cobra.Command, args []string) error {
	var names []string
	for i, field := range pathFields(input.action) {
		if i < len(args) {
			input.literals = append(input.literals, literal{field, args[i : i+1]})
		}
		names = append(names, argumentName(field))
	}
	for _, field := range input.action.Fields {
		if flag := cmd.Flags().Lookup(field.Flag); flag != nil && flag.Changed {
			input.literals = append(input.literals, literal{field, flagTexts(flag)})
		}
	}
	if len(args) < len(names) && input.mayHoldArguments() {
		return nil
	}
	return app.Args(names...)(cmd, args)
}

// addFlag declares numbers as text: pflag would read 010 as 8, and round.
func addFlag(cmd *cobra.Command, field registry.Field) {
	switch field.Type {
	case registry.TypeBoolean:
		cmd.Flags().Bool(field.Flag, false, fieldHelp(field))
	case registry.TypeArray:
		cmd.Flags().StringArray(field.Flag, nil, fieldHelp(field))
	default:
		cmd.Flags().String(field.Flag, "", fieldHelp(field))
	}
	flag := cmd.Flags().Lookup(field.Flag)
	flag.Annotations = map[string][]string{app.HelpPlaceholder: {placeholder(field)}}
	if field.File {
		// Without a function of its own, a shell completes file names.
		return
	}
	// A secret's flag exists only so that using it gets an explanation.
	flag.Hidden = field.Secret
	app.CompleteFlag(cmd, field.Flag, choices(field))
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
