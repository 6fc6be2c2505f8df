package api

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/calternal/calternal/internal/server/storage/memory"
)

const (
	// largeBody is the size past which a body counts against the memory budget.
	largeBody = 32 << 10
	// decodeFactor is how many times its size it takes to validate JSON of many tiny parts.
	decodeFactor = 128
)

// budgetedBody is a JSON body that waits for a buffer once it proves large, and for the
// memory to decode it only when all of it has arrived, so a slow sender holds little.
type budgetedBody struct {
	io.ReadCloser
	ctx context.Context
	// most is the largest that the body can be.
	most, size int64
	freeBuffer func()
	released   bool
}

// BudgetBody returns r with a body, of at most limit bytes of JSON, that counts against the
// memory budget. From the call of release on, what remains of it is read freely.
func BudgetBody(r *http.Request, limit int64) (_ *http.Request, release func()) {
	if r.ContentLength > 0 {
		limit = min(r.ContentLength, limit)
	}
	// A request from the server itself is in a transaction, where it must not wait.
	if _, inner := InnerOf(r.Context()); inner || r.Body == nil || r.Body == http.NoBody || limit <= largeBody {
		return r, func() {}
	}
	body := &budgetedBody{ReadCloser: r.Body, ctx: r.Context(), most: limit}
	wrapped := *r
	wrapped.Body = body
	return &wrapped, body.release
}

func (b *budgetedBody) Read(p []byte) (n int, err error) {
	if b.released {
		return b.ReadCloser.Read(p)
	}
	if b.size > largeBody && b.freeBuffer == nil {
		// A buffer that grows by doubling may reach twice the size.
		if b.freeBuffer, err = memory.Buffer(b.ctx, 2*b.most); err != nil {
			return 0, err
		}
	}
	n, err = b.ReadCloser.Read(p)
	if b.size += int64(n); errors.Is(err, io.EOF) && b.size > largeBody {
		defer b.release()
		if refused := memory.Need(b.ctx, decodeFactor*b.size); refused != nil {
			return n, refused
		}
	}
	return n, err
}

func (b *budgetedBody) release() {
	if b.released = true; b.freeBuffer != nil {
		b.freeBuffer()
		b.freeBuffer = nil
	}
}
