// Package backup holds the commands that create and restore a backup. Both verify
// the whole archive before they give its result a name.
package backup

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/disk/atomicfile"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/server"
)

// Command returns the backup command.
func Command() app.Command {
	return app.Command{Name: "backup", Summary: "Back up a server, and restore a data folder", Build: newCommand}
}

func newCommand(a *app.App) *cobra.Command {
	return app.Subcommands(
		&cobra.Command{
			Use:   "create FILE",
			Short: "Save every Home on a running server to one file",
			Long: `Save every Home on a running server to one file, or to stdout for -.

The file is private, and gets its name only once it is verified. It is not
encrypted. Replacing a file needs --confirm. Only the owner can take a backup,
with --local or after 'calternal login --fresh'.`,
			Example:           "  calternal --local ./my-home backup create home.tar",
			Args:              app.Args("FILE"),
			ValidArgsFunction: complete.LocalFiles,
			RunE:              func(cmd *cobra.Command, args []string) error { return createBackup(cmd.Context(), a, args[0]) },
		},
		&cobra.Command{
			Use:   "restore FILE DIR",
			Short: "Make a new data folder from a backup",
			Long: `Make a new data folder from a backup, or from stdin for -.

DIR must be new or empty, and becomes a data folder only once everything is
verified. --dry-run checks the backup's checksums and writes nothing.`,
			Example:           "  calternal backup restore home.tar ./restored-home",
			Args:              app.Args("FILE", "DIR"),
			ValidArgsFunction: complete.LocalFiles,
			RunE: func(cmd *cobra.Command, args []string) error {
				return restoreBackup(cmd.Context(), a, args[0], args[1])
			},
		},
	)
}

type backupReport struct {
	File string `json:"file"`
	Dir  string `json:"dir,omitempty"`
	*server.BackupSummary
	DryRun bool `json:"dry_run,omitempty"`
}

func createBackup(ctx context.Context, a *app.App, name string) (err error) {
	switch {
	case name == "":
		return failure.New(failure.Usage, "FILE is empty").WithHint("name the backup, as in home.tar")
	case name != "-":
		err = a.CheckFile(name)
	case a.Printer().Terminal() || a.Printer().Machine():
		err = failure.New(failure.Usage, "a backup is not text or JSON").WithHint("name a file, or pipe it to another program without --json")
	}
	if err != nil {
		return err
	}
	if a.DryRun {
		if _, err := a.Target.Target(); err != nil {
			return err
		}
		return a.Printer().Value(backupReport{File: name, DryRun: true}, nil)
	}
	reply, err := a.Session().Open(ctx, "download_backup", nil, nil, 0)
	if err != nil {
		return err
	}
	defer reply.Body.Close()

	var summary server.BackupSummary
	receive := func(w io.Writer) (err error) {
		summary, err = server.VerifyBackup(ctx, io.TeeReader(reply.Body, w))
		return explainBackup("what the server sent", "run the command again; if the same blob is named, it is damaged in the data folder", err)
	}
	if name == "-" {
		return receive(a.Stdout)
	}
	if err := saveBackup(a, name, receive); err != nil {
		return err
	}
	return a.Printer().Value(backupReport{File: name, BackupSummary: &summary}, nil)
}

// saveBackup gives name to what fill writes only if fill succeeds. The file is
// private even where the one that it replaces was not.
func saveBackup(a *app.App, name string, fill func(io.Writer) error) error {
	path, err := atomicfile.Resolve(name)
	if err == nil {
		err = atomicfile.Stream(path, func(file *os.File) error { return fill(file) }, func(temp, path string) error {
			// The name may have been taken meanwhile.
			if err := a.CheckFile(path); err != nil {
				return err
			}
			return os.Rename(temp, path)
		})
	}
	if disk, ok := errors.AsType[*fs.PathError](err); ok {
		return app.Unwritable(name, disk.Err)
	}
	return err
}

func restoreBackup(ctx context.Context, a *app.App, name, dir string) (err error) {
	if dir == "" {
		return failure.New(failure.Usage, "DIR is empty").WithHint("name a new or empty folder")
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	source, shown := a.Stdin, "stdin"
	if name != "-" {
		file, err := os.Open(name)
		if errors.Is(err, fs.ErrNotExist) {
			return failure.New(failure.NotFound, "there is no file %s", name).WithHint("name a file that 'calternal backup create' wrote")
		} else if err != nil {
			return err
		}
		defer file.Close()
		source, shown = file, name
	}
	summary, err := server.Restore(ctx, source, dir, a.DryRun)
	switch {
	case errors.Is(err, server.ErrOccupied), errors.Is(err, syscall.ENOTDIR):
		return failure.New(failure.Usage, "%s is not an empty folder", dir).WithHint("a restore replaces nothing: name a new or empty folder")
	case err != nil:
		return explainBackup(shown, "nothing was restored; use a whole file that 'calternal backup create' wrote", err)
	}
	if err := a.Printer().Value(backupReport{File: name, Dir: dir, BackupSummary: &summary, DryRun: a.DryRun}, nil); err != nil || a.DryRun {
		return err
	}
	a.Printer().Chatter("credentials and links that were revoked after the backup work again, and mail accounts need their passwords")
	return nil
}

func explainBackup(subject, hint string, err error) error {
	switch {
	case errors.Is(err, server.ErrBackupNewer):
		hint = "upgrade calternal"
	case !errors.Is(err, server.ErrNotBackup) && !errors.Is(err, server.ErrBackupDamaged):
		return err
	}
	return failure.New(failure.Failed, "%s %w", subject, err).WithHint("%s", hint)
}
