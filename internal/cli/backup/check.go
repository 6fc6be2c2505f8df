package backup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/disk/backupdir"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/damage"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server"
)

// Check returns the check command.
func Check() app.Command {
	return app.Command{Name: "check", Summary: "Read all that is stored, name what is damaged, and repair it", Build: newCheck}
}

func newCheck(a *app.App) *cobra.Command {
	var secret secretFlags
	var backup string
	cmd := &cobra.Command{
		Use: "check",
		Long: `Read the database and all content of every Home, earlier revisions included.
Only the owner can. The server goes on working meanwhile.

A damaged page or index of the database is repaired. Each file whose content
is damaged is named by its user and path, and the exit status is 8.

--repair replaces that content with a good copy from a backup: a tar archive,
or any snapshot of a backup folder. It changes nothing else.`,
		Example: "  calternal --local ./my-home check\n  calternal --local ./my-home check --repair backups/",
		Args:    app.Args(),
		RunE:    func(cmd *cobra.Command, _ []string) error { return runCheck(cmd, a, backup, &secret) },
	}
	cmd.Flags().StringVar(&backup, "repair", "", "repair damaged files from this `BACKUP`")
	app.CompleteFlag(cmd, "repair", complete.LocalFiles)
	secret.bind(cmd)
	return cmd
}

type checkReport struct {
	Contents       int                   `json:"contents"`
	Bytes          int64                 `json:"bytes"`
	CorrectedPages int                   `json:"corrected_pages"`
	Rebuilt        bool                  `json:"rebuilt"`
	Repaired       []damage.AffectedFile `json:"repaired"`
	Damaged        []damage.AffectedFile `json:"damaged"`
}

// A candidate is one backup that may hold good copies.
type candidate struct {
	name string
	from server.Backup
	// lacks is what was damaged when it was taken.
	lacks []damage.AffectedFile
}

func runCheck(cmd *cobra.Command, a *app.App, backup string, secret *secretFlags) (err error) {
	ctx := cmd.Context()
	// The backup is opened first, so that a mistake in naming it costs no long check.
	var candidates []candidate
	switch {
	case isFolder(backup):
		candidates, err = snapshotsOf(cmd, a, backup, secret)
	case cmd.Flags().Changed("repair"):
		from, release, err := openArchive(cmd, a, backup)
		if err != nil {
			return err
		}
		defer release()
		candidates = []candidate{{name: app.FileLabel(backup), from: from}}
	default:
		err = refuseFolderFlags(cmd)
	}
	if err != nil {
		return err
	}
	const upgrade = "upgrade it"
	if a.DryRun {
		return explainOlder(a.Show(ctx, "get_storage_findings", nil), upgrade)
	}
	// A check records what it finds, but must not create a data folder as other writes do.
	if _, err := a.Target.Connect(ctx, false); err != nil {
		return err
	}
	report, err := invoke.Get[checkReport](ctx, a.Session(), "check_storage", nil)
	if err != nil {
		return explainOlder(err, upgrade)
	}
	found, hint := report.Damaged, repairHint
	for i, c := range candidates {
		// The newest snapshot may have kept a good copy of what it calls damaged.
		if len(report.Damaged) == 0 || i > 0 && len(without(report.Damaged, c.lacks)) == 0 {
			continue
		}
		a.Printer().Chatter("looking for good copies in %s", c.name)
		err := explainBackup(c.name, "name another backup", repair(ctx, a, c.from, &report.Damaged))
		if errors.Is(err, server.ErrBackupDamaged) && len(candidates) > 1 {
			a.Printer().Notice("%s", failure.From(err).Message)
		} else if err != nil {
			return err
		}
		hint = "that backup has no good copy; try another, or put or sync one"
	}
	report.Repaired = without(found, report.Damaged)
	return cmp.Or(printCheck(a, report), reportDamage(a, report.Damaged, "everything else is intact", hint))
}

func snapshotsOf(cmd *cobra.Command, a *app.App, dir string, secret *secretFlags) (newestFirst []candidate, _ error) {
	folder, err := secret.open(cmd, a, dir, backupdir.Read)
	if err != nil {
		return nil, err
	}
	snapshots, err := folder.Snapshots()
	for _, s := range slices.Backward(snapshots) {
		if len(s.Database) > 0 {
			newestFirst = append(newestFirst, candidate{"snapshot " + s.ID(), server.SnapshotBackup(folder, s), s.Damaged})
		}
	}
	return newestFirst, err
}

// without returns the items whose content is not that of any of others.
func without(items, others []damage.AffectedFile) []damage.AffectedFile {
	hashes := map[string]bool{}
	for _, other := range others {
		hashes[other.SHA256] = true
	}
	return slices.DeleteFunc(append([]damage.AffectedFile{}, items...), func(item damage.AffectedFile) bool { return hashes[item.SHA256] })
}

// repair sends the good copies that a backup has, and keeps left up to date.
func repair(ctx context.Context, a *app.App, from server.Backup, left *[]damage.AffectedFile) error {
	return server.ExtractContent(ctx, from, *left, func(entry server.BackupEntry) error {
		// Repairing one revision may have repaired the others.
		if !slices.ContainsFunc(*left, func(item damage.AffectedFile) bool { return item.SHA256 == entry.SHA256 }) {
			return nil
		}
		if err := entry.Copy(io.Discard); errors.Is(err, server.ErrBackupDamaged) {
			return nil
		} else if err != nil {
			return err
		}
		body, w := io.Pipe()
		var copying sync.WaitGroup
		copying.Go(func() { w.CloseWithError(entry.Copy(w)) })
		defer copying.Wait()
		defer body.Close()
		reply, err := a.Session().Open(ctx, "repair_content", registry.Values{"sha256": entry.SHA256}, body, entry.Size)
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		var findings checkReport
		if err := json.NewDecoder(reply.Body).Decode(&findings); err != nil {
			return err
		}
		*left = findings.Damaged
		return nil
	})
}

func printCheck(a *app.App, report checkReport) error {
	if a.Printer().Machine() {
		return a.Printer().Value(report, nil)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "checked the database and %s of content\n", humanize.IBytes(uint64(report.Bytes)))
	if report.CorrectedPages > 0 {
		fmt.Fprintf(&text, "repaired: %s of the database; check the disk\n", english.Plural(report.CorrectedPages, "damaged page", ""))
	}
	if report.Rebuilt {
		text.WriteString("repaired: the database and its indexes were rebuilt from its rows\n")
	}
	for _, item := range report.Repaired {
		fmt.Fprintf(&text, "repaired: %s\n", output.EscapeNewlines(item.String()))
	}
	return app.WriteText(a.Stdout, text.String())
}
