package calendar

import (
	"bytes"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

func newExport(a *app.App) *cobra.Command {
	var from string
	cmd := &cobra.Command{
		Use:               "export [FILE]",
		Short:             "Write a calendar as an .ics file",
		Long:              "Write a calendar as an .ics file, or to stdout. A file that exists is replaced only with --confirm.",
		Example:           "  calternal calendar export work.ics --calendar Work",
		Args:              app.Args("[FILE]"),
		ValidArgsFunction: complete.LocalFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			return export(cmd.Context(), a, from, append(args, "-")[0])
		},
	}
	cmd.Flags().StringVar(&from, "calendar", "", "the calendar's `NAME` or ID, if not the default one")
	app.CompleteFlag(cmd, "calendar", completeCalendar())
	return cmd
}

func export(ctx context.Context, a *app.App, calendar, name string) error {
	if name != "-" {
		if err := a.CheckFile(name); err != nil {
			return err
		}
	} else if a.Printer().Machine() {
		return failure.New(failure.Usage, "the calendar goes to stdout, which leaves no room for --json or --jq").WithHint("name a file")
	}
	response, err := a.Session().Open(ctx, "export_calendar", registry.Values{"calendar": calendar}, nil, 0)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if !bytes.HasPrefix(data, []byte("BEGIN:VCALENDAR")) {
		return failure.New(failure.Failed, "the reply is not a calendar").WithHint("a proxy may be answering in the server's place; check the address")
	}
	if name == "-" || !a.DryRun {
		if err := a.WriteFile(name, data); err != nil || name == "-" {
			return err
		}
	}
	return a.Printer().Value(struct {
		File   string `json:"file"`
		Size   int    `json:"size"`
		DryRun bool   `json:"dry_run,omitempty"`
	}{name, len(data), a.DryRun}, nil)
}
