package gateway

import (
	"context"
	"sync"
)

// keyedMutex lets only one call with a given ID run until its record is stored. The
// database's write lock does that for writes, even between processes, but not for reads.
type keyedMutex struct {
	mu   sync.Mutex
	held map[string]chan struct{}
}

// lock waits until key is free, or ctx ends. The caller must call unlock once.
func (m *keyedMutex) lock(ctx context.Context, key string) (unlock func(), err error) {
	for {
		m.mu.Lock()
		released, taken := m.held[key]
		if !taken {
			released = make(chan struct{})
			m.held[key] = released
		}
		m.mu.Unlock()
		if !taken {
			return func() {
				m.mu.Lock()
				defer m.mu.Unlock()
				delete(m.held, key)
				close(released)
			}, nil
		}
		select {
		case <-released:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
