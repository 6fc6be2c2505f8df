package cli

import (
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/failure"
)

// printedBy names the actions whose results a command prints, where App.Show
// would not check them first, and the fields that it adds to them.
func printedBy(command string) (actions, added []string) {
	switch command {
	case "ls":
		return []string{"list_files", "list_trash", "list_file_revisions"}, nil
	case "task add":
		return []string{"create_task"}, nil
	case "search":
		return []string{"search"}, nil
	case "watch":
		return []string{"list_changes"}, nil
	case "note show":
		return []string{"find_note"}, []string{"body"}
	case "share":
		return []string{"create_link"}, []string{"url"}
	case "calendar feed-add":
		return []string{"create_calendar_feed"}, []string{"url"}
	}
	return nil, nil
}

// checkColumns refuses a misspelt column before a named command runs.
func checkColumns(a *app.App, cmd *cobra.Command) error {
	command := strings.TrimPrefix(cmd.CommandPath(), "calternal ")
	if command == "action batch" && (a.Columns != "" || a.Format == output.CSV) {
		return failure.New(failure.Usage, "a batch writes JSON Lines, so --columns and --format csv do not apply").WithHint("use --jq to shape each line")
	}
	ids, added := printedBy(command)
	if a.Columns == "" || ids == nil {
		return nil
	}
	var schemas []json.RawMessage
	for _, id := range ids {
		action, err := a.Action(id)
		if err != nil {
			return err
		}
		schemas = append(schemas, action.OutputSchema)
	}
	return a.Printer().Expect(schemas, added...)
}
