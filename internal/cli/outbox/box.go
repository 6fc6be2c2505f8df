package outbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/calternal/calternal/internal/disk/atomicfile"
	"github.com/calternal/calternal/internal/failure"
)

const (
	version     = 1
	entrySuffix = ".json"
	counterFile = "sequence"
	// addLock guards the counter and every entry that is not bound yet.
	// flushLock guards those that are, so adding never waits for the network.
	addLock, flushLock = "add.lock", "flush.lock"
)

// Box is the outbox for one server: a private folder with a file for each entry.
type Box struct{ dir, server, profile string }

// Open returns the outbox for a server, as a profile uses it; profile may be
// empty. Nothing is created before the first Add.
func Open(stateDir, server, profile string) *Box {
	return &Box{filepath.Join(stateDir, "outbox", fileName(server)), server, profile}
}

// fileName is safe on every file system, including those that ignore case.
func fileName(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:32] }

func (b *Box) path(key string) string { return filepath.Join(b.dir, fileName(key)+entrySuffix) }

// Plan returns the entry that Add would, and stores nothing.
func (b *Box) Plan(c Change, now time.Time) (Entry, error) {
	e, err := b.Get(c.Key)
	switch {
	case failure.Is(err, failure.NotFound):
		return Entry{Version: version, Change: c, State: Queued, Server: b.server, Profile: b.profile,
			Fingerprint: c.fingerprint(), QueuedAt: now.UTC(), Attempts: []Attempt{}}, nil
	case err == nil && e.Fingerprint != c.fingerprint():
		return Entry{}, failure.New(failure.Conflict, "the key %q already names another change", c.Key).
			WithHint("give each change a key of its own")
	}
	return e, err
}

// Add stores a change durably. The same change under the same key gives the
// entry that is there; another change under that key is a conflict.
func (b *Box) Add(ctx context.Context, c Change, now time.Time) (Entry, error) {
	if err := b.create(); err != nil {
		return Entry{}, unwritable(err)
	}
	held, err := b.lock(ctx, addLock)
	if err != nil {
		return Entry{}, err
	}
	defer held.Close()
	e, err := b.Plan(c, now)
	if err != nil || e.Sequence > 0 {
		return e, err
	}
	if e.Sequence, err = b.next(); err != nil {
		return Entry{}, err
	}
	return e, b.save(&e)
}

// create makes the folder, and syncs its parents so that it survives a crash.
func (b *Box) create() error {
	if _, err := os.Stat(b.dir); err == nil {
		return nil
	}
	if err := os.MkdirAll(b.dir, 0o700); err != nil {
		return err
	}
	parent := filepath.Dir(b.dir)
	return errors.Join(atomicfile.SyncDir(parent), atomicfile.SyncDir(filepath.Dir(parent)))
}

// next returns the next sequence number. A clock would not do, because it can step
// back.
func (b *Box) next() (int64, error) {
	var counter struct {
		Version int   `json:"version"`
		Last    int64 `json:"last"`
	}
	path := filepath.Join(b.dir, counterFile)
	if err := read(path, &counter); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	counter.Version, counter.Last = version, counter.Last+1
	return counter.Last, write(path, &counter)
}

// Bind binds an unbound entry to tokenID, unless another profile added it, and
// returns the entry as it then is.
func (b *Box) Bind(ctx context.Context, key, tokenID string) (Entry, error) {
	held, err := b.lock(ctx, addLock)
	if err != nil {
		return Entry{}, err
	}
	defer held.Close()
	e, err := b.Get(key)
	if err != nil || e.TokenID != "" || e.Profile != "" && e.Profile != b.profile {
		return e, err
	}
	e.TokenID = tokenID
	return e, b.save(&e)
}

// Get returns the entry with this key.
func (b *Box) Get(key string) (e Entry, err error) {
	if err = read(b.path(key), &e); errors.Is(err, fs.ErrNotExist) {
		return e, b.missing(key)
	}
	return e, err
}

func (b *Box) missing(key string) error {
	return failure.New(failure.NotFound, "the outbox for %s has no key %q", b.server, key).WithHint("'calternal outbox list' shows its keys")
}

// List returns the entries, without their content, in the order of adding.
func (b *Box) List() ([]Entry, error) {
	files, err := os.ReadDir(b.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	entries := []Entry{}
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), entrySuffix) {
			continue
		}
		var e Entry
		if err := read(filepath.Join(b.dir, file.Name()), &e); errors.Is(err, fs.ErrNotExist) {
			continue // Another process has just dropped it.
		} else if err != nil {
			return nil, err
		}
		e.Content = nil
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Sequence, b.Sequence) })
	return entries, nil
}

// Drop forgets an entry, if allow returns nil for it. It waits for a flush that
// is under way, so allow sees the entry's last state.
func (b *Box) Drop(ctx context.Context, key string, allow func(Entry) error) (Entry, error) {
	if _, err := b.Get(key); err != nil {
		return Entry{}, err
	}
	for _, name := range []string{flushLock, addLock} {
		held, err := b.lock(ctx, name)
		if err != nil {
			return Entry{}, err
		}
		defer held.Close()
	}
	e, err := b.Get(key)
	if err == nil {
		err = allow(e)
	}
	if err != nil {
		return Entry{}, err
	}
	// The folder is synced, because a change that reappeared after a power cut would
	// be sent.
	return e, errors.Join(os.Remove(b.path(key)), atomicfile.SyncDir(b.dir))
}

func (b *Box) lock(ctx context.Context, name string) (*flock.Flock, error) {
	held := flock.New(filepath.Join(b.dir, name))
	if _, err := held.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, cmp.Or(ctx.Err(), unwritable(err))
	}
	return held, nil
}

func (b *Box) save(e *Entry) error { return write(b.path(e.Key), e) }

func write[T any](path string, value *T) error {
	data, err := json.Marshal(value)
	if err == nil {
		err = atomicfile.Write(path, data, 0o600)
	}
	if err != nil {
		return unwritable(err)
	}
	return nil
}

func read[T any](path string, into *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var head struct{ Version int }
	if json.Unmarshal(data, &head) == nil && head.Version > version {
		return failure.New(failure.Failed, "%s was written by a newer calternal", path).WithHint("upgrade calternal")
	}
	if head.Version != version || json.Unmarshal(data, into) != nil {
		return failure.New(failure.Failed, "%s is damaged", path).WithHint("move it out of its folder, and add its change again with the same key")
	}
	return nil
}

func unwritable(err error) error {
	return failure.New(failure.Failed, "cannot write to the outbox: %w", err).
		WithHint("check the folder's permissions and free space, or set CALTERNAL_STATE_DIR")
}
