package store

import (
	"context"
	"sync"
	"time"
)

const (
	// backlogFor is how long a deferred record waits for others to share its commit.
	backlogFor = 10 * time.Millisecond
	maxBacklog = 256
)

// Deferred is a record that nobody waits for.
type Deferred struct {
	// Write must change no Home. It runs again if its commit fails.
	Write func(*Tx) error
	// Stored runs once it has committed.
	Stored func()
}

// backlog holds the deferred records, in order.
type backlog struct {
	// flushing is held from taking records until they have left the queue.
	flushing sync.Mutex

	mu      sync.Mutex
	queue   []Deferred
	armed   bool
	failing bool
}

// Defer stores a record a moment later, or at Close, in one commit with others.
// A commit for each would cost more than most reads, and empty every reader's
// cache. A crash loses the records that are waiting. Defer refuses a record
// while earlier ones cannot be stored. It must not be called inside a Write.
func (s *Store) Defer(ctx context.Context, record Deferred) error {
	b := &s.backlog
	b.mu.Lock()
	behind := b.failing || len(b.queue) >= maxBacklog
	b.mu.Unlock()
	if behind {
		if err := s.Flush(ctx); err != nil {
			return err
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.queue = append(b.queue, record); !b.armed {
		b.armed = true
		// A failure here is met again, and reported, by the next Defer or Flush.
		time.AfterFunc(backlogFor, func() { _ = s.Flush(context.Background()) })
	}
	return nil
}

// Flush stores every record deferred so far. It must not be called inside a Write.
func (s *Store) Flush(ctx context.Context) error {
	b := &s.backlog
	b.flushing.Lock()
	defer b.flushing.Unlock()
	b.mu.Lock()
	batch := b.queue
	b.armed = false
	b.mu.Unlock()
	if len(batch) == 0 {
		return nil
	}
	// The records are not this caller's, so its leaving does not stop them.
	err := s.jot(context.WithoutCancel(ctx), func(tx *Tx) error {
		for _, record := range batch {
			if err := record.Write(tx); err != nil {
				return err
			}
		}
		return nil
	})
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failing = err != nil; b.failing {
		return err
	}
	for _, record := range batch {
		record.Stored()
	}
	b.queue = append([]Deferred(nil), b.queue[len(batch):]...)
	return nil
}
