package agents

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/registry"
)

func newAudit(a *app.App) *cobra.Command {
	listing := app.Listing{DefaultLimit: 50, Table: app.TableOf(auditRowOf, "at", "agent", "action", "outcome")}
	cmd := withRun(&cobra.Command{
		Use:     "audit [AGENT]",
		Short:   "List what your agents have called, newest first",
		Long:    "List what your agents have called, newest first. It holds IDs, never content.\n--json adds the resource, the arguments and who approved.",
		Example: "  calternal agent audit\n  calternal agent audit assistant --all --format csv",
	}, func(ctx context.Context, args []string) error {
		values := registry.Values{}
		if len(args) > 0 {
			values["agent"] = args[0]
		}
		return listing.Show(ctx, a, "list_audit", values)
	})
	cmd.Flags().Func("limit", "show at most `N` calls (default 50; --all shows every one)", app.PositiveInt(&listing.Limit))
	return app.AcceptAll(cmd)
}

type auditEntry struct {
	At, AgentName, Action, FlatActionResolved, Status, ErrorCode string
	DryRun                                                       bool
}

// auditRow is a call as people read it, in few enough columns for a narrow terminal.
type auditRow struct {
	At      string `json:"at"`
	Agent   string `json:"agent"`
	Action  string `json:"action"`
	Outcome string `json:"outcome"`
}

func auditRowOf(e auditEntry) auditRow {
	outcome := strings.ToLower(cmp.Or(e.ErrorCode, e.Status))
	if e.DryRun {
		outcome = "dry run: " + outcome
	}
	return auditRow{e.At, e.AgentName, strings.TrimPrefix(cmp.Or(e.FlatActionResolved, e.Action), "arinova."), outcome}
}
