package state

import (
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
)

// Load returns what is remembered of a pair, without its lock and without
// writing. While the pair runs, that is the state after some whole batch.
func Load(stateDir, name string) (Snapshot, error) {
	if _, err := Find(stateDir, name); err != nil {
		return Snapshot{}, err
	}
	s, _, err := readJournal(filepath.Join(folder(stateDir, name), journalFile))
	return s, err
}

// Journal is a pair's state, locked for changing. It is safe for concurrent use.
type Journal struct {
	path string
	lock *flock.Flock

	mu sync.Mutex
	at extent
	// writeErr is set once the journal can no longer be written.
	writeErr error
	// pending holds the committed changes that are not yet merged into state.
	state   Snapshot
	pending Batch
}

// Open locks a pair and loads its state. It fails with a failure.Conflict while
// another process has it open.
func Open(stateDir, name string) (*Journal, error) {
	if _, err := Find(stateDir, name); err != nil {
		return nil, err
	}
	held, err := lock(stateDir, name)
	if err != nil {
		return nil, err
	}
	j := &Journal{path: filepath.Join(folder(stateDir, name), journalFile), lock: held}
	if j.state, j.at, err = readJournal(j.path); err != nil {
		return nil, errors.Join(err, held.Close())
	}
	// A kill during a rewrite leaves its temporary file.
	entries, _ := os.ReadDir(filepath.Dir(j.path))
	for _, entry := range entries {
		if entry.Name()[0] == '.' {
			_ = os.Remove(filepath.Join(filepath.Dir(j.path), entry.Name()))
		}
	}
	return j, nil
}

// Snapshot returns the state after every batch so far. Later batches do not modify its
// tables, and neither may the caller. After a Commit it copies the tables that
// changed, so call it only once in a run.
func (j *Journal) Snapshot() Snapshot {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.merge()
	return j.state
}

func (j *Journal) merge() {
	j.state.apply(&j.pending, true)
	j.pending = Batch{}
}

// Commit puts a batch on disk, and empties it for reuse. It appends and syncs
// once, or does nothing for a batch that is empty. After a failure the batch is
// as it was, and may be committed again.
func (j *Journal) Commit(b *Batch) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	current := j.pending.Origin
	if current == nil {
		current = &j.state.Origin
	}
	if b.Base.Len()+b.Remote.Len()+b.Known.Len() == 0 && (b.Origin == nil || *b.Origin == *current) {
		*b = Batch{}
		return nil
	}
	records := encodeBatch(b)
	if err := j.append(appendFrame(nil, records)); err != nil {
		return unwritable(err)
	}
	// Decoding the written bytes makes a copy that shares nothing with the caller's rows.
	decode(string(records), nil, &j.pending)
	*b = Batch{}
	j.compactBeyond(2*j.at.snapshot + 16<<20)
	return nil
}

func (j *Journal) append(frame []byte) error {
	if j.writeErr != nil {
		return j.writeErr
	}
	file, err := os.OpenFile(j.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	// Whatever follows the last whole batch is from a crash or a failed write.
	if err = file.Truncate(j.at.end); err == nil {
		_, err = file.WriteAt(frame, j.at.end)
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		j.at.end += int64(len(frame))
	}
	return err
}

// compactBeyond rewrites the journal as one snapshot if its batches take more
// than limit bytes. That is only for speed, so it reports no failure.
func (j *Journal) compactBeyond(limit int64) {
	if j.at.end-j.at.snapshot <= limit {
		return
	}
	j.merge()
	at, err := writeSnapshot(j.path, &j.state)
	if err != nil {
		// The failure may have come after the new file took the name.
		if _, at, err = readJournal(j.path); err != nil {
			j.writeErr = err
		}
	}
	j.at = at
}

// Close releases the pair, leaving a journal that is quick to load.
func (j *Journal) Close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.writeErr == nil {
		j.compactBeyond(j.at.snapshot/16 + 64<<10)
	}
	j.writeErr = os.ErrClosed
	return j.lock.Close()
}
