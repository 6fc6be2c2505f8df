package server

import (
	"context"
	"io"

	"github.com/calternal/calternal/internal/disk/backupdir"
	"github.com/calternal/calternal/internal/format/damage"
	"github.com/calternal/calternal/internal/server/storage/backup"
)

type (
	// Backup is a backup of either form, which can be read once.
	Backup = backup.Source
	// BackupSummary describes a backup that has been verified.
	BackupSummary = backup.Summary
	// BackupEntry is a file or folder in a backup.
	BackupEntry = backup.Entry
)

// These errors say why a backup, or the folder for it, is refused.
var (
	ErrNotBackup     = backup.ErrNotBackup
	ErrBackupNewer   = backup.ErrNewer
	ErrBackupDamaged = backup.ErrDamaged
	ErrOccupied      = backup.ErrOccupied
	ErrNoUser        = backup.ErrNoUser
	ErrNoPath        = backup.ErrNoPath
)

// ArchiveBackup reads a tar archive.
func ArchiveBackup(archive io.Reader) Backup { return backup.FromArchive(archive) }

// SnapshotBackup reads a snapshot of a backup folder.
func SnapshotBackup(folder *backupdir.Folder, snapshot *backupdir.Snapshot) Backup {
	return backup.FromSnapshot(folder, snapshot)
}

// VerifyBackup reads a backup to its end and checks every byte.
func VerifyBackup(ctx context.Context, from Backup) (BackupSummary, error) {
	return backup.Verify(ctx, from)
}

// Restore makes a data folder of a backup in dir, which must be missing or
// empty. A dry run checks dir and verifies the backup, and writes nothing.
func Restore(ctx context.Context, from Backup, dir string, dryRun bool) (BackupSummary, error) {
	if !dryRun {
		return backup.Restore(ctx, from, dir, upgrade)
	}
	if err := backup.CheckVacant(dir); err != nil {
		return BackupSummary{}, err
	}
	return backup.Verify(ctx, from)
}

// ExtractPath passes use what a user, or the owner for "", had at and below path. It
// needs room in the folder scratch for those files and the database.
func ExtractPath(ctx context.Context, from Backup, scratch, user, path string, use func(BackupEntry) error) error {
	return backup.Extract(ctx, from, scratch, backup.AtPath(user, path), use)
}

// ExtractContent passes use the content that each damaged file should have.
func ExtractContent(ctx context.Context, from Backup, items []damage.AffectedFile, use func(BackupEntry) error) error {
	return backup.Extract(ctx, from, "", backup.ContentOf(items), use)
}
