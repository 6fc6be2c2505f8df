package backup

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/calternal/calternal/internal/server/storage/blob"
	"github.com/calternal/calternal/internal/server/storage/check"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// Snapshot is a data folder as it was at one moment. No blob is reclaimed until
// it is closed.
type Snapshot struct {
	from    check.Checker
	blobs   *blob.Store
	release func()
	// database is a scratch file that holds the database, in the form that will be sent.
	database *os.File
	named    []blob.Info
	takenAt  time.Time
}

// Take makes a snapshot for an archive. It needs room on the disk for a copy of the database.
func Take(ctx context.Context, from check.Checker) (*Snapshot, error) {
	if live, err := os.Stat(filepath.Join(from.Data.Dir(), store.DatabaseFile)); err == nil {
		if err := from.Data.Room(live.Size()); err != nil {
			return nil, err
		}
	}
	return take(ctx, from, func(s *Snapshot) error {
		err := from.Data.Snapshot(ctx, s.database.Name(), func(tx *store.Tx) error {
			// Mail passwords give access to other services, so no route may return them.
			return cmp.Or(s.note(tx), tx.Exec("UPDATE mail_accounts SET password = ''"))
		})
		if err != nil {
			return err
		}
		return from.Open(ctx)
	})
}

// take lets fill write the database. If that finds it damaged, it tries again after a repair.
func take(ctx context.Context, from check.Checker, fill func(*Snapshot) error) (s *Snapshot, err error) {
	s = &Snapshot{from: from, blobs: blob.New(from.Data.Dir())}
	// The hold comes first, so that whatever the copy names is still there.
	if s.release, err = s.blobs.Hold(ctx); err != nil {
		return nil, err
	}
	attempt := func() (err error) {
		if s.database, err = s.blobs.Scratch(); err != nil {
			return err
		}
		if err = fill(s); err != nil {
			s.discard()
		}
		return err
	}
	if err = attempt(); store.IsDamaged(err) {
		if _, err = from.Database(ctx); err == nil {
			err = attempt()
		}
	}
	if err != nil {
		s.release()
		return nil, err
	}
	return s, nil
}

// note takes the time and the list of blobs from the transaction that is being copied.
func (s *Snapshot) note(tx *store.Tx) (err error) {
	s.takenAt = tx.Now()
	s.named, err = tree.StoredFiles(tx)
	return err
}

func (s *Snapshot) discard() {
	_ = s.database.Close()
	_ = os.Remove(s.database.Name()) // or else the next sweep does
}

// Close frees what the snapshot holds.
func (s *Snapshot) Close() {
	s.discard()
	s.release()
}

// archiveWriter keeps the checksums of what it has written.
type archiveWriter struct {
	*tar.Writer
	modTime time.Time
	buffer  []byte
	sums    bytes.Buffer
}

func (w *archiveWriter) add(name string, size int64, content io.Reader) (hash string, err error) {
	if err := w.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: w.modTime}); err != nil {
		return "", err
	}
	sum := sha256.New()
	_, err = io.CopyBuffer(io.MultiWriter(w.Writer, sum), io.LimitReader(content, size), w.buffer)
	hash = hex.EncodeToString(sum.Sum(nil))
	w.sums.WriteString(sumLine(hash, name))
	return hash, err
}

func (w *archiveWriter) addJSON(name string, value any) error {
	text, err := json.Marshal(value)
	if err == nil {
		_, err = w.add(name, int64(len(text)), bytes.NewReader(text))
	}
	return err
}

// Stream writes the archive.
func (s *Snapshot) Stream(ctx context.Context, w io.Writer, flush func() error) error {
	archive := &archiveWriter{Writer: tar.NewWriter(w), modTime: s.takenAt, buffer: make([]byte, copyBuffer)}
	if err := archive.addJSON(headerName, header{Version: Version, CreatedAt: s.takenAt}); err != nil {
		return err
	}
	database, err := s.database.Stat()
	if err != nil {
		return err
	}
	if _, err := archive.add(store.DatabaseFile, database.Size(), s.database); err != nil {
		return err
	}
	var found damageList
	for _, named := range s.named {
		hash := ""
		if file, err := s.blobs.Open(named.Hash); err == nil {
			hash, err = archive.add(blob.Name(named.Hash), named.Size, zeroPadded{file})
			if err := errors.Join(err, file.Close()); err != nil {
				return err
			}
		}
		if hash != named.Hash {
			found.Blobs = append(found.Blobs, named.Hash)
		}
	}
	// Naming the damage reads each damaged file again, which may take long.
	naming, stop := heartbeat(ctx, func() error { return errors.Join(writeComment(archive.Writer, "naming the damage"), flush()) })
	found.Items, err = s.from.Recheck(naming, found.Blobs)
	if err = cmp.Or(stop(), err); err == nil && len(found.Blobs)+len(found.Items) > 0 {
		err = archive.addJSON(damageName, found)
	}
	if err != nil {
		return err
	}
	if _, err := archive.add(sumsName, int64(archive.sums.Len()), bytes.NewReader(archive.sums.Bytes())); err != nil {
		return err
	}
	return archive.Close()
}

// zeroPadded gives zeros for what cannot be read, since an entry's size is written first.
type zeroPadded struct{ io.Reader }

func (z zeroPadded) Read(p []byte) (int, error) {
	if n, _ := z.Reader.Read(p); n > 0 {
		return n, nil
	}
	clear(p)
	return len(p), nil
}
