package api

import (
	"io"
	"net/http"
	"sync"
)

// largeBody is the size past which bodies are decoded one at a time. Validating
// JSON of many tiny parts takes over a hundred times its size in memory.
const largeBody = 32 << 10

// serialBody lets only one large request body be decoded at a time, to bound memory.
// It takes the lock only once the whole body has arrived, so a slow sender delays nobody.
type serialBody struct {
	io.ReadCloser
	decoding         *sync.Mutex
	size             int
	locked, released bool
}

// withSerialBody returns an admitted request whose body, if it may be large, is a serialBody.
func withSerialBody(r *http.Request) *http.Request {
	admitted := requestOf(r.Context())
	admitted.body = &serialBody{ReadCloser: r.Body, decoding: &admitted.decoding}
	if r.Body == nil || r.ContentLength > 0 && r.ContentLength <= largeBody || r.Body == http.NoBody {
		return r
	}
	wrapped := *r
	wrapped.Body = admitted.body
	return &wrapped
}

func (b *serialBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.size += n; err == io.EOF && b.size > largeBody && !b.locked && !b.released {
		b.decoding.Lock()
		b.locked = true
	}
	return n, err
}

// release gives up the lock for good. It is called before the handler runs, so a
// body that the handler streams never waits.
func (b *serialBody) release() {
	if b.released = true; b.locked {
		b.locked = false
		b.decoding.Unlock()
	}
}
