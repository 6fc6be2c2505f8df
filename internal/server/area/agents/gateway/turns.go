package gateway

import (
	"context"
	"sync"
)

// turns lets one call at a time have an ID, until its record is stored. The write
// lock does that for writes, even between processes, but a read holds none.
type turns struct {
	mu   sync.Mutex
	held map[string]chan struct{}
}

// take waits for the turn of key. The caller must call end, once.
func (t *turns) take(ctx context.Context, key string) (end func(), err error) {
	for {
		t.mu.Lock()
		over, taken := t.held[key]
		if !taken {
			over = make(chan struct{})
			t.held[key] = over
		}
		t.mu.Unlock()
		if !taken {
			return func() {
				t.mu.Lock()
				defer t.mu.Unlock()
				delete(t.held, key)
				close(over)
			}, nil
		}
		select {
		case <-over:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
