package transfer

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/calternal/calternal/internal/failure"
)

const (
	uploadStateVersion = 1
	recordSuffix       = ".json"
	// uploadStateLife is how long a record is kept after the last run that used it.
	uploadStateLife = 30 * 24 * time.Hour
)

// uploadRecord names the server's upload of one version of a local file. It
// holds no offset: only the server knows what has arrived.
type uploadRecord struct {
	Version    int    `json:"version"`
	ID         string `json:"id"`
	Size       int64  `json:"size"`
	ModifiedNS int64  `json:"modified_ns"`
	// Base is set for a delta, to the SHA-256 of the content that it applies to.
	Base string `json:"base,omitempty"`
}

// uploadState is the file that holds one upload's record, with its lock. The lock is
// the operating system's, so it ends with the process.
type uploadState struct {
	path string
	lock *flock.Flock
}

func (c *Client) uploadStateDir() string { return filepath.Join(c.StateDir, "uploads") }

// uploadStem is the path of an upload's record and lock, without their suffixes.
func (c *Client) uploadStem(item Upload) (string, error) {
	local, err := filepath.Abs(item.Local)
	key := sha256.Sum256([]byte(local + "\x00" + item.Remote))
	return filepath.Join(c.uploadStateDir(), fmt.Sprintf("%x", key[:16])), err
}

func (c *Client) lockUploadState(item Upload) (*uploadState, error) {
	stem, err := c.uploadStem(item)
	if err == nil {
		err = os.MkdirAll(c.uploadStateDir(), 0o700)
	}
	if err != nil {
		return nil, uploadStateFailure(err)
	}
	state, err := lockUploadStateAt(stem)
	if err == nil {
		_ = os.Chtimes(state.path, time.Time{}, time.Now()) // A record in use is not swept.
	}
	return state, err
}

func lockUploadStateAt(stem string) (*uploadState, error) {
	s := &uploadState{path: stem + recordSuffix, lock: flock.New(stem + ".lock")}
	if locked, err := s.lock.TryLock(); err != nil {
		return nil, uploadStateFailure(err)
	} else if !locked {
		return nil, failure.New(failure.Conflict, "another calternal process is already uploading it").
			WithHint("wait for that one to finish, or end it and run this command again")
	}
	return s, nil
}

// load returns the zero record when there is none. A damaged one counts as
// none, since all that it can cost is sending the file again.
func (s *uploadState) load() (record uploadRecord, _ error) {
	data, err := os.ReadFile(s.path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return record, uploadStateFailure(err)
	}
	damaged := json.Unmarshal(data, &record) != nil
	if record.Version > uploadStateVersion {
		return uploadRecord{}, failure.New(failure.Failed, "%s was written by a newer calternal (version %d)", s.path, record.Version).
			WithHint("upgrade calternal, or delete that file to start the upload afresh")
	}
	if damaged || record.Version != uploadStateVersion {
		return uploadRecord{}, nil
	}
	return record, nil
}

// save writes in place: a torn record counts as none, while a temporary file
// that a kill left behind would belong to no upload.
func (s *uploadState) save(record uploadRecord) error {
	record.Version = uploadStateVersion
	data, err := json.Marshal(record)
	if err == nil {
		err = os.WriteFile(s.path, data, 0o600)
	}
	if err != nil {
		return uploadStateFailure(err)
	}
	return nil
}

// forget removes the record. A failure is harmless, since a record is always checked
// against the server.
func (s *uploadState) forget() { _ = os.Remove(s.path) }

// unlock removes the lock's file too. A process that opened it just before can
// then run beside a third, which the server's check of each offset makes safe.
func (s *uploadState) unlock() {
	_ = s.lock.Unlock()
	_ = os.Remove(s.lock.Path())
}

// sweepUploadStates removes the state of uploads that nobody came back for, and
// returns the stems of the rest.
func (c *Client) sweepUploadStates() map[string]bool {
	entries, _ := os.ReadDir(c.uploadStateDir())
	inUse := map[string]bool{}
	for _, entry := range entries {
		stem := filepath.Join(c.uploadStateDir(), strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name())))
		info, err := entry.Info()
		inUse[stem] = inUse[stem] || err != nil || time.Since(info.ModTime()) < uploadStateLife
	}
	for stem, used := range inUse {
		if !used {
			dropUploadState(stem)
			delete(inUse, stem)
		}
	}
	return inUse
}

// dropUploadState removes an upload's record unless a running process holds its lock.
func dropUploadState(stem string) {
	if state, err := lockUploadStateAt(stem); err == nil {
		state.forget()
		state.unlock()
	}
}

func uploadStateFailure(err error) error {
	return failure.New(failure.Failed, "cannot keep what resuming needs: %w", err).
		WithHint("check that the state folder (CALTERNAL_STATE_DIR) has room and that you can write to it")
}
