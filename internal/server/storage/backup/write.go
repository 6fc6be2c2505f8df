package backup

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/blob"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Snapshot is a data folder as it was at one moment. No blob is reclaimed until
// it is closed.
type Snapshot struct {
	blobs    *blob.Store
	release  func()
	database *os.File
	named    []namedBlob
	takenAt  time.Time
}

// Take makes a snapshot. It needs room on the disk for a copy of the database.
func Take(ctx context.Context, data *store.Store) (_ *Snapshot, err error) {
	s := &Snapshot{blobs: blob.New(data.Dir())}
	// The hold comes first, so that whatever the copy names is still there.
	if s.release, err = s.blobs.Hold(ctx); err != nil {
		return nil, err
	}
	if s.database, err = s.blobs.Scratch(); err != nil {
		s.release()
		return nil, err
	}
	err = data.Snapshot(ctx, s.database.Name(), func(tx *store.Tx) (err error) {
		s.takenAt = tx.Now()
		if s.named, err = namedBlobs(tx); err != nil {
			return err
		}
		// Mail passwords give access to other services, so no route may return them.
		return tx.Exec("UPDATE mail_accounts SET password = ''")
	})
	for i := 0; i < len(s.named) && err == nil; i++ {
		if err = s.blobs.Check(s.named[i].hash); errors.Is(err, fs.ErrNotExist) {
			err = fault.New(fault.Unavailable, "storage_damaged", "the data folder has lost %s", blob.Name(s.named[i].hash)).
				Hint("put it back from an earlier backup, which is a tar archive")
		}
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close frees what the snapshot holds.
func (s *Snapshot) Close() {
	_ = s.database.Close()
	_ = os.Remove(s.database.Name()) // or else the next sweep does
	s.release()
}

// Stream writes the backup. The blobs are not hashed here: each name is the hash
// that the reader checks, so a blob that is corrupt on the disk is noticed.
func (s *Snapshot) Stream(w io.Writer) error {
	archive, buffer := tar.NewWriter(w), make([]byte, copyBuffer)
	var sums bytes.Buffer
	add := func(name string, size int64, content io.Reader) error {
		if err := archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: s.takenAt}); err != nil {
			return err
		}
		_, err := io.CopyBuffer(archive, io.LimitReader(content, size), buffer)
		return err
	}
	addHashed := func(name string, size int64, content io.Reader) error {
		sum := sha256.New()
		err := add(name, size, io.TeeReader(content, sum))
		sums.WriteString(sumLine(hex.EncodeToString(sum.Sum(nil)), name))
		return err
	}

	head, err := json.Marshal(header{Version: Version, CreatedAt: s.takenAt})
	if err != nil {
		return err
	}
	if err := addHashed(headerName, int64(len(head)), bytes.NewReader(head)); err != nil {
		return err
	}
	database, err := s.database.Stat()
	if err != nil {
		return err
	}
	if err := addHashed(store.DatabaseFile, database.Size(), s.database); err != nil {
		return err
	}
	for _, named := range s.named {
		file, err := s.blobs.Open(named.hash)
		if err != nil {
			return err
		}
		if err := errors.Join(add(blob.Name(named.hash), named.size, file), file.Close()); err != nil {
			return err
		}
		sums.WriteString(sumLine(named.hash, blob.Name(named.hash)))
	}
	if err := add(sumsName, int64(sums.Len()), &sums); err != nil {
		return err
	}
	return archive.Close()
}
