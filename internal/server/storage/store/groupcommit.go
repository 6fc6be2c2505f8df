package store

import (
	"context"
	"sync"
)

// commitQueue collects the writes that arrive while a group commit is under way.
type commitQueue struct {
	committing sync.Mutex

	mu   sync.Mutex
	next *commitGroup
}

// commitGroup is the writes that share one commit. committing guards done and err.
type commitGroup struct {
	writes []func(*Tx) error
	done   bool
	err    error
}

// GroupCommit is Write for a record that is not worth an fsync. Once it has
// returned, every process sees the record, and it survives a crash; it survives a
// power cut too once any later Write has committed.
//
// Concurrent callers share one transaction, and all fail if one does. write must
// not change a Home, since quotas, the search index and watchers are skipped.
// GroupCommit must not be called inside a Write.
func (s *Store) GroupCommit(ctx context.Context, write func(*Tx) error) error {
	q := &s.commits
	q.mu.Lock()
	if q.next == nil {
		q.next = &commitGroup{}
	}
	group := q.next
	group.writes = append(group.writes, write)
	q.mu.Unlock()

	q.committing.Lock()
	defer q.committing.Unlock()
	if group.done {
		return group.err
	}
	q.mu.Lock()
	q.next = nil
	q.mu.Unlock()
	// The group holds other callers' writes, so this caller's context must not cancel it.
	tx := &Tx{ctx: context.WithoutCancel(ctx), store: s, pool: s.writer, begin: "BEGIN IMMEDIATE", noSync: true}
	group.err = tx.run(func(tx *Tx) error {
		for _, write := range group.writes {
			if err := write(tx); err != nil {
				return err
			}
		}
		return nil
	})
	group.done = true
	return group.err
}
