package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/target"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

const (
	defaultTimeout = 10 * time.Second
	// keyringGrace lets the keyring's own deadline pass first, whatever --timeout is.
	keyringGrace = 5 * time.Second
	// maxDifferences is how many a person is shown; JSON has them all.
	maxDifferences = 20
)

// Command returns the doctor command.
func Command() app.Command {
	return app.Command{Name: "doctor", Summary: "Check the set-up, and say how to mend it", Build: newCommand}
}

func newCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "doctor",
		Long: `Check the configuration, its file modes, the registry and the keyring. Then
check the data folder, or the server: that it answers, its certificate, your
credential, its clock, and that it has the same actions as the registry. The
owner also sees any damage that has been found in the storage.

Each problem comes with its fix, and nothing is changed. A check that cannot
run is skipped. Exits 1 if any fails; a warning leaves the exit code 0.
--timeout is 10s here.`,
		Example: "  calternal doctor\n  calternal doctor --profile work --jq '.checks[] | select(.fix)'",
		Args:    app.Args(),
		RunE:    func(cmd *cobra.Command, _ []string) error { return runDoctor(cmd.Context(), a) },
	}
}

// checker holds what earlier checks have found out. A field is zero if they could
// not.
type checker struct {
	*app.App
	home    *target.Target
	actions *registry.Registry
	// native is set when the registry is that of a calternal server.
	native        bool
	keyringFailed bool
	folderOpens   bool
	probe         *probe
	// unusable says why no more can be asked of the server.
	unusable string
	// info is set once the server has accepted the credential.
	info *serverInfo
}

func runDoctor(ctx context.Context, a *app.App) error {
	a.TargetFlags.Timeout = cmp.Or(a.TargetFlags.Timeout, defaultTimeout)
	a.Target.Store().Keyring.Waiting = nil
	c := &checker{App: a}
	findings, err := Run(ctx, 2*a.TargetFlags.Timeout+keyringGrace, []Check{
		{Name: "configuration", Run: c.checkConfiguration},
		{Name: "permissions", Run: c.checkPermissions},
		{Name: "registry", Run: c.checkRegistry},
		{Name: "keyring", Run: c.checkKeyring},
		{Name: "folder", Run: c.checkFolder},
		{Name: "reachability", Run: c.remote(c.checkReachability)},
		{Name: "tls", Run: c.remote(c.checkTLS)},
		{Name: "credential", Run: c.remote(c.checkCredential)},
		{Name: "clock", Run: c.remote(c.checkClock)},
		{Name: "contract", Run: c.remote(c.checkContract)},
		{Name: "storage", Run: c.checkStorage},
	})
	if err != nil {
		return err
	}
	var failed []string
	for _, finding := range findings {
		if finding.Status == Failed {
			failed = append(failed, finding.Check)
		}
	}
	if a.Printer().Machine() {
		err = a.Printer().Value(struct {
			OK     bool      `json:"ok"`
			Checks []Finding `json:"checks"`
		}{len(failed) == 0, findings}, nil)
	} else {
		err = app.WriteText(a.Stdout, describeFindings(findings))
	}
	if err != nil || len(failed) == 0 {
		return err
	}
	return failure.New(failure.Failed, "%d of %d checks failed: %s", len(failed), len(findings), strings.Join(failed, ", ")).
		WithHint("apply the fixes in order, and run 'calternal doctor' again")
}

func describeFindings(findings []Finding) string {
	var text strings.Builder
	// Line breaks are removed, so that a server's text cannot forge another check's
	// row.
	row := func(status Status, check, detail string) {
		fmt.Fprintf(&text, "%-7s  %-13s  %s\n", status, check, strings.ReplaceAll(detail, "\n", " "))
	}
	for _, finding := range findings {
		row(finding.Status, finding.Check, finding.Detail)
		for i, difference := range finding.Differences {
			if i == maxDifferences {
				row("", "", fmt.Sprintf("  and %d more, which --json lists", len(finding.Differences)-i))
				break
			}
			row("", "", "  "+difference.Action+": "+difference.Change)
		}
		if finding.Fix != "" {
			row("", "", "fix: "+finding.Fix)
		}
	}
	return text.String()
}

func skipped(reason string) Finding { return Found(Skipped, "%s", reason) }
