package follow

import (
	"io"
	"maps"
	"net/http"
)

// writer begins the reply. After a 202, it first waits for the client to ask again.
func (k *work) writer() http.ResponseWriter {
	if k.begun {
		return k.out
	}
	k.mu.Lock()
	out, detached := k.out, k.abandon != nil
	k.begun = true
	k.mu.Unlock()
	if detached {
		k.header.Set(Header, "done")
		select {
		case out = <-k.askers:
		case <-k.ctx.Done():
			out = nobody{}
		}
	}
	maps.Copy(out.Header(), k.header)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.out, k.header = out, out.Header()
	return out
}

func (k *work) Header() http.Header         { return k.header }
func (k *work) WriteHeader(status int)      { k.writer().WriteHeader(status) }
func (k *work) Write(p []byte) (int, error) { return k.writer().Write(p) }

// ReadFrom lets io.Copy still use sendfile.
func (k *work) ReadFrom(r io.Reader) (int64, error) { return io.Copy(k.writer(), r) }

// FlushError is how an http.ResponseController flushes.
func (k *work) FlushError() error { return http.NewResponseController(k.writer()).Flush() }

// Unwrap lets an http.ResponseController set deadlines.
func (k *work) Unwrap() http.ResponseWriter {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.out
}

// nobody takes the reply to a client that has gone.
type nobody struct{}

func (nobody) Header() http.Header       { return http.Header{} }
func (nobody) WriteHeader(int)           {}
func (nobody) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }
