package action

import (
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/registry"
)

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

// choices completes a field's allowed or live values, and never a local file's
// name: a string flag is literal.
func choices(field registry.Field) cobra.CompletionFunc {
	values := field.Enum
	if scalarType(field) == registry.TypeBoolean {
		values = []string{"true", "false"}
	}
	return func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(values) == 0 && field.Name != "" {
			return complete.Field(cmd, field, typed)
		}
		return offer(values, typed)
	}
}

func completeArguments(action *registry.Action) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		fields := pathFields(action)
		if len(args) >= len(fields) {
			return offer(nil, typed)
		}
		field := fields[len(args)]
		if len(field.Enum) > 0 || field.Type == registry.TypeBoolean {
			return choices(field)(cmd, args, typed)
		}
		earlier := registry.Values{}
		for i, text := range args {
			if earlier[fields[i].Name] = text; fields[i].Type == registry.TypeInteger {
				earlier[fields[i].Name] = json.RawMessage(text)
			}
		}
		return complete.Argument(cmd, action, field, earlier, typed)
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
	app.CompleteFlag(cmd, "null", choices(registry.Field{Enum: nullable}))
	app.CompleteFlag(cmd, "field-file", func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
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
			for _, summary := range actions.Commands("") {
				ids = append(ids, cobra.CompletionWithDesc(summary.ID, oneLine(summary.Help)))
			}
		}
		return offer(ids, typed)
	}
}

// CompleteAreas completes the name of an area.
func CompleteAreas(a *app.App) cobra.CompletionFunc {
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
