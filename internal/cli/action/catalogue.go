package action

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/registry"
)

func newAreasCommand(a *app.App) *cobra.Command {
	return app.AcceptAll(&cobra.Command{
		Use:   "areas",
		Short: "List the areas; needs no server",
		Args:  app.Args(),
		RunE: func(*cobra.Command, []string) error {
			actions, err := a.Registry()
			if err != nil {
				return err
			}
			return a.Printer().Value(append([]registry.Area{}, actions.Areas()...), []string{"name", "count", "help"})
		},
	})
}

func newListCommand(a *app.App) *cobra.Command {
	var area, search string
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the actions; needs no server",
		Long:  "List the actions. With --json, each comes with its policy and schemas.\nNeeds no server.",
		Example: `calternal action list --area notes
calternal action list --jq '.[] | select(.mutates) | .id'`,
		Args: app.Args(),
		RunE: func(*cobra.Command, []string) error { return list(a, area, search) },
	}
	cmd.Flags().StringVar(&area, "area", "", "only the actions of `AREA`")
	cmd.Flags().StringVar(&search, "search", "", "only those whose names or help hold every word of `TEXT`")
	app.CompleteFlag(cmd, "area", CompleteAreas(a))
	app.CompleteFlag(cmd, "search", cobra.NoFileCompletions)
	return cmd
}

func list(a *app.App, area, search string) error {
	actions, err := a.Registry()
	if err != nil {
		return err
	}
	summaries := actions.Commands(area)
	if len(summaries) == 0 && area != "" {
		return unknownArea(actions, area)
	}
	found := []*registry.Action{}
	for _, summary := range summaries {
		if !matches(summary, search) {
			continue
		}
		// A table shows only what the index holds.
		action := &registry.Action{Summary: summary}
		if a.Printer().Machine() {
			if action, err = actions.Action(summary.ID); err != nil {
				return err
			}
		}
		found = append(found, action)
	}
	return a.Printer().Value(found, []string{"area", "verb", "id", "help"})
}

func matches(summary registry.Summary, search string) bool {
	text := strings.ToLower(strings.Join(append(summary.Names(), summary.Area, summary.Verb, summary.Help), " "))
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(search)), func(word string) bool { return !strings.Contains(text, word) })
}

func unknownArea(actions *registry.Registry, name string) error {
	var names []string
	for _, area := range actions.Areas() {
		names = append(names, area.Name)
	}
	return app.Unknown("area", name, names, "see 'calternal action areas'")
}
