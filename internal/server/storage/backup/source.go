package backup

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/calternal/calternal/internal/disk/backupdir"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Source is a backup of either form, to be read once: its database, and then its blobs.
type Source interface {
	// database writes the database to file, or only reads it if that is "".
	database(ctx context.Context, file string) error
	// blobs passes keep each blob that wanted accepts. What keep and database were given is
	// verified only once blobs has succeeded, and then bad lists the blobs that are not intact.
	blobs(ctx context.Context, wanted func(hash string) bool, keep func(hash string, content io.Reader) error) (_ Summary, bad []string, _ error)
}

func all(string) bool { return true }

// Verify reads a backup to its end, and checks that it is whole and that every
// byte is as the server had it.
func Verify(ctx context.Context, from Source) (Summary, error) {
	if err := from.database(ctx, ""); err != nil {
		return Summary{}, err
	}
	var lost error
	summary, _, err := from.blobs(ctx, all, func(_ string, content io.Reader) error {
		_, err := io.Copy(io.Discard, content)
		lost = cmp.Or(lost, err)
		return err
	})
	return summary, cmp.Or(err, explainSnapshot(lost))
}

type snapshotSource struct {
	folder   *backupdir.Folder
	snapshot *backupdir.Snapshot
}

// FromSnapshot reads a snapshot of a backup folder.
func FromSnapshot(folder *backupdir.Folder, snapshot *backupdir.Snapshot) Source {
	return snapshotSource{folder, snapshot}
}

func (s snapshotSource) database(ctx context.Context, file string) (err error) {
	dump := s.folder.Join(ctx, s.snapshot.Database)
	switch {
	case s.snapshot.Format > store.Version:
		return ErrNewer
	case file == "":
		_, err = io.Copy(io.Discard, dump)
	default:
		err = store.Load(ctx, file, dump)
	}
	return explainSnapshot(err)
}

// blobs goes on after a damaged chunk, which costs only its own file.
func (s snapshotSource) blobs(ctx context.Context, wanted func(string) bool, keep func(string, io.Reader) error) (_ Summary, bad []string, _ error) {
	files, err := s.folder.Files(s.snapshot)
	if err != nil {
		return Summary{}, nil, explainSnapshot(err)
	}
	for _, file := range files {
		hash := file.Hash.String()
		if !wanted(hash) {
			continue
		}
		err := keep(hash, s.folder.Join(ctx, file.Chunks))
		if err != nil && !errors.Is(err, backupdir.ErrDamaged) {
			return Summary{}, nil, err
		}
		if err != nil || file.Damaged {
			bad = append(bad, hash)
		}
	}
	return Summary{CreatedAt: s.snapshot.CreatedAt, Bytes: s.snapshot.Bytes, Blobs: s.snapshot.Blobs, Damaged: s.snapshot.Damaged}, bad, nil
}

func explainSnapshot(err error) error {
	if errors.Is(err, backupdir.ErrDamaged) || errors.Is(err, store.ErrBadDump) {
		return damaged("%v", err)
	}
	return err
}
