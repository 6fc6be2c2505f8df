package calendar

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

func newImport(a *app.App) *cobra.Command {
	var into string
	var replace bool
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Add the events of an .ics file",
		Long: `Add the events of an .ics file; - reads stdin. Importing twice makes no duplicates.
Each item that is skipped is listed, and the exit code is then 8.`,
		Example:           "  calternal calendar import work.ics --calendar Work --dry-run",
		Args:              app.Args("FILE"),
		ValidArgsFunction: complete.LocalFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			if replace {
				if err := a.RequireConfirm("replacing events"); err != nil {
					return err
				}
			}
			document, err := sendFile(cmd.Context(), a, args[0], registry.Values{"calendar": into, "replace": replace})
			if err != nil {
				return err
			}
			return reportImport(a, document)
		},
	}
	cmd.Flags().StringVar(&into, "calendar", "", "the calendar's `NAME` or ID, if not the default one")
	app.CompleteFlag(cmd, "calendar", completeCalendar())
	cmd.Flags().BoolVar(&replace, "replace", false, "overwrite events that differ from the file's; needs --confirm")
	return cmd
}

func sendFile(ctx context.Context, a *app.App, name string, values registry.Values) (json.RawMessage, error) {
	body, length := a.Stdin, int64(-1)
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, failure.New(failure.Usage, "%w", err).WithHint("name an .ics file, or - for stdin")
		}
		defer file.Close()
		body = file
		if info, err := file.Stat(); err == nil && info.IsDir() {
			return nil, failure.New(failure.Usage, "%s is a folder", name).WithHint("name an .ics file, or - for stdin")
		} else if err == nil && info.Mode().IsRegular() {
			length = info.Size()
		}
	}
	id := "import_calendar"
	if a.DryRun {
		id = "preview_calendar_import"
	}
	response, err := a.Session().Open(ctx, id, values, body, length)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

func reportImport(a *app.App, document json.RawMessage) error {
	var report struct {
		Created, Updated, Unchanged int
		Ignored                     map[string]int
		Skipped                     []struct{ UID, Title, Reason string }
	}
	if err := json.Unmarshal(document, &report); err != nil {
		return failure.New(failure.OutcomeUnknown, "the server's reply is not a report of the import").WithHint("run it again; that makes no duplicates")
	}
	p := a.Printer()
	if p.Machine() {
		if err := p.Result(document, nil); err != nil {
			return err
		}
	} else {
		for _, item := range report.Skipped {
			p.Notice("skipped %q (%s): %s", item.Title, item.UID, item.Reason)
		}
		if len(report.Ignored) > 0 {
			p.Notice("events here do not hold these, so they were left out: %s", strings.Join(slices.Sorted(maps.Keys(report.Ignored)), ", "))
		}
		summary := fmt.Sprintf("%d created, %d updated, %d unchanged, %d skipped\n", report.Created, report.Updated, report.Unchanged, len(report.Skipped))
		if a.DryRun {
			summary = "dry run, nothing was changed: " + summary
		}
		if err := app.WriteText(a.Stdout, summary); err != nil {
			return err
		}
	}
	if len(report.Skipped) > 0 {
		return failure.New(failure.Partial, "%d of the file's items were skipped", len(report.Skipped)).
			WithHint("the others are not affected; --replace --confirm overwrites events that differ")
	}
	return nil
}
