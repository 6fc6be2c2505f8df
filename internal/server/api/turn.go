package api

import (
	"io"
	"net/http"
	"sync"

	"github.com/danielgtaylor/huma/v2"
)

// largeBody is the size past which bodies are decoded one at a time. Validating
// JSON of many tiny parts takes over a hundred times its size in memory.
const largeBody = 32 << 10

// turn is a body that, if it is large, waits at its end until no other is being
// decoded. It holds nothing while it arrives, so a slow sender delays nobody.
type turn struct {
	io.ReadCloser
	decoding   *sync.Mutex
	size       int
	held, over bool
}

// takingTurns returns an admitted request with its body made a turn.
func takingTurns(r *http.Request) *http.Request {
	admitted := requestOf(r.Context())
	admitted.turn = &turn{ReadCloser: r.Body, decoding: &admitted.decoding}
	if r.Body == nil || r.ContentLength > 0 && r.ContentLength <= largeBody || r.Body == http.NoBody {
		return r
	}
	taking := *r
	taking.Body = admitted.turn
	return &taking
}

func (t *turn) Read(p []byte) (int, error) {
	n, err := t.ReadCloser.Read(p)
	if t.size += n; err == io.EOF && t.size > largeBody && !t.held && !t.over {
		t.decoding.Lock()
		t.held = true
	}
	return n, err
}

// end comes before the handler, so a body that the handler streams never waits.
func (t *turn) end() {
	if t.over = true; t.held {
		t.held = false
		t.decoding.Unlock()
	}
}

// endTurn comes before a reply is written. A refusal may be as large as its body,
// and a sender who does not read it must not keep the turn.
func endTurn(ctx huma.Context, _ string, reply any) (any, error) {
	requestOf(ctx.Context()).turn.end()
	return reply, nil
}
