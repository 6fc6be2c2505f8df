package backup

import (
	"context"
	"errors"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/disk/backupdir"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/server"
)

type restoreFlags struct {
	secret               secretFlags
	snapshot, path, user string
}

func newRestore(a *app.App) *cobra.Command {
	var f restoreFlags
	cmd := &cobra.Command{
		Use:   "restore BACKUP DEST",
		Short: "Make a new data folder from a backup, or get files out of one",
		Long: `Make a new data folder from a backup folder, a tar archive, or stdin for -.

DEST must be new or empty, and becomes a data folder only once everything is
verified. --dry-run checks the backup's checksums and writes nothing.

With --path, DEST is instead a plain copy of that file or folder, and / is the
whole Home. A DEST that ends in / means "into this folder". Replacing a file
needs --confirm, and a folder must be new or empty.

If the backup has no good copy of some files, the rest is restored, they are
named, and the exit status is 8.`,
		Example: `  calternal backup restore backups/ ./restored-home
  calternal backup restore backups/ Plan.md --path Notes/Plan.md --snapshot 3fa2c91b07de`,
		Args:              app.Args("BACKUP", "DEST"),
		ValidArgsFunction: complete.LocalFiles,
		RunE:              func(cmd *cobra.Command, args []string) error { return f.run(cmd, a, args[0], args[1]) },
	}
	cmd.Flags().StringVar(&f.snapshot, "snapshot", "", "restore the snapshot with this `ID`, not the newest")
	cmd.Flags().StringVar(&f.path, "path", "", "restore only this `PATH` of a Home")
	cmd.Flags().StringVar(&f.user, "user", "", "take --path from the Home of the user with this `NAME`, not the owner's")
	f.secret.bind(cmd)
	return cmd
}

func (f *restoreFlags) run(cmd *cobra.Command, a *app.App, name, dest string) (err error) {
	for _, flag := range []string{"snapshot", "path", "user"} {
		if cmd.Flags().Changed(flag) && cmd.Flag(flag).Value.String() == "" {
			return failure.New(failure.Usage, "--%s is empty", flag).WithHint("give it a value, or leave it out")
		}
	}
	switch {
	case dest == "":
		return failure.New(failure.Usage, "DEST is empty").WithHint("name a new or empty folder")
	case f.user != "" && f.path == "":
		return failure.New(failure.Usage, "--user needs --path").WithHint("add --path / for all of that user's files")
	}
	report := backupReport{File: name, DryRun: a.DryRun}
	var from server.Backup
	shown, hint := app.FileLabel(name), "nothing was restored; use a whole file that 'calternal backup create' wrote"
	if isFolder(name) {
		folder, err := f.secret.open(cmd, a, name, backupdir.Read)
		if err != nil {
			return err
		}
		snapshot, err := folder.Find(f.snapshot)
		if err != nil {
			return err
		}
		from, report.Snapshot = server.SnapshotBackup(folder, snapshot), snapshot.ID()
		shown, hint = "snapshot "+snapshot.ID(), "nothing was restored; finish copying the folder, or choose another from 'calternal backup list' with --snapshot"
	} else {
		var release func()
		if from, release, err = openArchive(cmd, a, name); err != nil {
			return err
		}
		defer release()
	}
	if f.path != "" {
		err = f.restorePath(cmd.Context(), a, from, dest, report)
	} else {
		err = restoreFolder(cmd.Context(), a, from, dest, report)
	}
	return explainBackup(shown, hint, err)
}

func restoreFolder(ctx context.Context, a *app.App, from server.Backup, dir string, report backupReport) (err error) {
	if report.Dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	summary, err := server.Restore(ctx, from, report.Dir, a.DryRun)
	if errors.Is(err, server.ErrOccupied) || errors.Is(err, syscall.ENOTDIR) {
		return occupied(report.Dir)
	} else if err != nil {
		return err
	}
	report.BackupSummary = &summary
	if err := report.print(a); err != nil {
		return err
	}
	if a.DryRun {
		return reportDamage(a, summary.Damaged, "that was so when the backup was taken", "an earlier backup may have a good copy")
	}
	a.Printer().Chatter("credentials and links that were revoked after the backup work again, and mail accounts need their passwords")
	return reportDamage(a, summary.Damaged, "everything else was restored", repairHint)
}

func occupied(dir string) error {
	return failure.New(failure.Usage, "%s is not an empty folder", dir).WithHint("a restore replaces nothing: name a new or empty folder")
}
