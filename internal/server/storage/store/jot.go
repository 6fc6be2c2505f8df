package store

import (
	"context"
	"sync"
)

// jotter gathers the records that arrive while a commit is under way.
type jotter struct {
	committing sync.Mutex

	mu   sync.Mutex
	next *jots
}

// jots share one commit. done and err belong to whoever holds committing.
type jots struct {
	writes []func(*Tx) error
	done   bool
	err    error
}

// Jot is Write for a record that is not worth a wait for the disk. Once it has
// returned, every process sees the record, and it survives a crash; it survives a
// power cut too once any later Write has committed.
//
// Concurrent callers share one commit, and its failure. write must change no Home,
// since quotas, the index and watchers are left alone. Jot must not be called
// inside a Write.
func (s *Store) Jot(ctx context.Context, write func(*Tx) error) error {
	j := &s.jotter
	j.mu.Lock()
	if j.next == nil {
		j.next = &jots{}
	}
	batch := j.next
	batch.writes = append(batch.writes, write)
	j.mu.Unlock()

	j.committing.Lock()
	defer j.committing.Unlock()
	if batch.done {
		return batch.err
	}
	j.mu.Lock()
	j.next = nil
	j.mu.Unlock()
	// Not all the records are this caller's, so its leaving does not stop them.
	tx := &Tx{ctx: context.WithoutCancel(ctx), store: s, pool: s.writer, begin: "BEGIN IMMEDIATE", lax: true}
	batch.err = tx.run(func(tx *Tx) error {
		for _, write := range batch.writes {
			if err := write(tx); err != nil {
				return err
			}
		}
		return nil
	})
	batch.done = true
	return batch.err
}
