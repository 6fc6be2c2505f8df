package action

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/registry"
)

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	// This fails only for a flag that is missing or already has a function.
	_ = cmd.RegisterFlagCompletionFunc(name, complete)
}

// offer completes the candidates that start with what has been typed. Not
// every shell filters them itself.
func offer(candidates []cobra.Completion, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var kept []cobra.Completion
	for _, candidate := range candidates {
		if strings.HasPrefix(candidate, typed) {
			kept = append(kept, output.Clean(candidate))
		}
	}
	return kept, cobra.ShellCompDirectiveNoFileComp
}

// choices completes a field's allowed values, and never a file name: a string
// flag is literal.
func choices(field registry.Field) cobra.CompletionFunc {
	values := field.Enum
	if scalarType(field) == registry.TypeBoolean {
		values = []string{"true", "false"}
	}
	return func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return offer(values, typed)
	}
}

func completeArguments(action *registry.Action) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if fields := pathFields(action); len(args) < len(fields) {
			return choices(fields[len(args)])(cmd, args, typed)
		}
		return offer(nil, typed)
	}
}

// completeFieldNames serves --null and --field-file.
func completeFieldNames(cmd *cobra.Command, action *registry.Action) {
	var nullable, all []cobra.Completion
	for _, field := range action.Fields {
		all = append(all, shortName(field)+"=")
		if field.Nullable {
			nullable = append(nullable, shortName(field))
		}
	}
	completeFlag(cmd, "null", choices(registry.Field{Enum: nullable}))
	completeFlag(cmd, "field-file", func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if strings.Contains(typed, "=") {
			return nil, cobra.ShellCompDirectiveDefault
		}
		names, directive := offer(all, typed)
		return names, directive | cobra.ShellCompDirectiveNoSpace
	})
}

func completeActions(a *app.App) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var ids []cobra.Completion
		if actions, err := a.Registry(); err == nil && len(args) == 0 {
			for _, summary := range actions.Summaries("") {
				ids = append(ids, cobra.CompletionWithDesc(summary.ID, oneLine(summary.Help)))
			}
		}
		return offer(ids, typed)
	}
}

func completeAreas(a *app.App) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var names []cobra.Completion
		if actions, err := a.Registry(); err == nil {
			for _, area := range actions.Areas() {
				names = append(names, cobra.CompletionWithDesc(area.Name, oneLine(area.Help)))
			}
		}
		return offer(names, typed)
	}
}
