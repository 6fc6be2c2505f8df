package server

import (
	"context"
	"io"

	"github.com/calternal/calternal/internal/server/storage/backup"
)

// BackupSummary describes a backup that has been verified.
type BackupSummary = backup.Summary

// These errors say why a backup, or the folder for it, is refused.
var (
	ErrNotBackup     = backup.ErrNotBackup
	ErrBackupNewer   = backup.ErrNewer
	ErrBackupDamaged = backup.ErrDamaged
	ErrOccupied      = backup.ErrOccupied
)

// VerifyBackup reads a backup to its end and checks every byte.
func VerifyBackup(ctx context.Context, archive io.Reader) (BackupSummary, error) {
	return backup.Verify(ctx, archive)
}

// Restore makes a data folder of a backup in dir, which must be missing or
// empty. A dry run checks dir and verifies the backup, and writes nothing.
func Restore(ctx context.Context, archive io.Reader, dir string, dryRun bool) (BackupSummary, error) {
	if !dryRun {
		return backup.Restore(ctx, archive, dir, upgrade)
	}
	if err := backup.CheckVacant(dir); err != nil {
		return BackupSummary{}, err
	}
	return backup.Verify(ctx, archive)
}
