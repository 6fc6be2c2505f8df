// Package backup holds the commands that create, list, restore and prune backups, and
// check, which can repair from one. A result gets its name only once it is verified.
package backup

import (
	"errors"
	"io/fs"
	"os"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/disk/backupdir"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/damage"
	"github.com/calternal/calternal/internal/server"
)

// Command returns the backup command.
func Command() app.Command {
	return app.Command{Name: "backup", Summary: "Back up a server, and restore a data folder or a file", Build: func(a *app.App) *cobra.Command {
		return app.Subcommands(newCreate(a), newList(a), newRestore(a), newPrune(a))
	}}
}

// maxSecret is more than any identity file.
const maxSecret = 1 << 20

// secretFlags name what unlocks an encrypted backup folder.
type secretFlags struct{ identity, passphrase string }

func (s *secretFlags) bind(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.identity, "identity", "", "the age identity `FILE` of an encrypted backup folder")
	cmd.Flags().StringVar(&s.passphrase, "passphrase-file", "", "a `FILE` with the passphrase of an encrypted backup folder")
	app.CompleteFlag(cmd, "identity", complete.LocalFiles)
	app.CompleteFlag(cmd, "passphrase-file", complete.LocalFiles)
}

// read returns nil if neither flag was given. An empty one, as an unset variable gives,
// must not lead to a backup that is not encrypted.
func (s *secretFlags) read(cmd *cobra.Command, a *app.App) (*backupdir.Secret, error) {
	name, parse := s.identity, backupdir.Identities
	switch identity, passphrase := cmd.Flags().Changed("identity"), cmd.Flags().Changed("passphrase-file"); {
	case identity && passphrase:
		return nil, failure.New(failure.Usage, "--identity and --passphrase-file exclude each other").WithHint("give one of them")
	case passphrase:
		name, parse = s.passphrase, backupdir.Passphrase
	case !identity:
		return nil, nil
	}
	if name == "" {
		return nil, failure.New(failure.Usage, "the name of the identity or passphrase file is empty").WithHint("name a file, or - for stdin")
	}
	text, err := a.ReadText(cmd.Context(), name, maxSecret)
	if err != nil {
		return nil, err
	}
	secret, err := parse(text)
	if err != nil {
		return nil, failure.New(failure.InvalidInput, "%s %w", app.FileLabel(name), err).WithHint("see '%s --help'", cmd.CommandPath())
	}
	return secret, nil
}

func (s *secretFlags) open(cmd *cobra.Command, a *app.App, dir string, mode backupdir.Mode) (*backupdir.Folder, error) {
	if dir == "" {
		return nil, failure.New(failure.Usage, "DIR is empty").WithHint("name a backup folder")
	}
	secret, err := s.read(cmd, a)
	if err != nil {
		return nil, err
	}
	return backupdir.Open(dir, mode, secret)
}

// refuseFolderFlags fails if a flag that is only for a backup folder was given.
func refuseFolderFlags(cmd *cobra.Command) error {
	for _, flag := range []string{"identity", "passphrase-file", "snapshot"} {
		if cmd.Flags().Changed(flag) {
			return failure.New(failure.Usage, "--%s is for a backup folder, not a tar archive", flag).
				WithHint("name a folder, as in backups/; to encrypt an archive, pipe it through age")
		}
	}
	return nil
}

// isFolder reports whether name means a backup folder.
func isFolder(name string) bool {
	if name == "" || name == "-" {
		return false
	}
	info, err := os.Stat(name)
	return os.IsPathSeparator(name[len(name)-1]) || err == nil && info.IsDir()
}

// openArchive opens a tar archive, or stdin for -.
func openArchive(cmd *cobra.Command, a *app.App, name string) (_ server.Backup, release func(), _ error) {
	if err := refuseFolderFlags(cmd); err != nil {
		return nil, nil, err
	}
	if name == "-" {
		return server.ArchiveBackup(a.Stdin), func() {}, nil
	}
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, failure.New(failure.NotFound, "there is no file %s", name).WithHint("name a file or folder that 'calternal backup create' wrote")
	} else if err != nil {
		return nil, nil, err
	}
	return server.ArchiveBackup(file), func() { _ = file.Close() }, nil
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

// explainOlder is for a route that a released server lacks.
func explainOlder(err error, hint string) error {
	if err != nil && failure.From(err).HTTP != nil && failure.Is(err, failure.NotFound) {
		return failure.New(failure.Failed, "the server is too old for this command").WithHint("%s", hint)
	}
	return err
}

// reportDamage names each damaged file on stderr, and returns exit status 8 if there is any.
func reportDamage(a *app.App, items []damage.AffectedFile, outcome, hint string) error {
	for _, item := range items {
		a.Printer().Notice("damaged: %s", output.EscapeNewlines(item.String()))
	}
	if len(items) == 0 {
		return nil
	}
	return failure.New(failure.Partial, "%s damaged; %s", english.Plural(len(items), "file is", "files are"), outcome).WithHint("%s", hint)
}

const repairHint = "put or sync a good copy of each, or run 'calternal check --repair BACKUP'"
