package mcp

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// sessionHeader is echoed by a client that began with initialize. The server keeps no
// session. The value only distinguishes clients that share a token and use the same
// request IDs.
const sessionHeader = "Mcp-Session-Id"

// runningCalls lets a client of protocol 2025-11-25 cancel a call with a separate
// request. Newer clients cancel by disconnecting.
type runningCalls struct {
	cancels sync.Map // of *context.CancelFunc, by callKey
}

type callKey struct{ credential, session, id string }

// track returns a context that ends when the client disconnects or cancels the
// message. The caller must call done after answering.
func (c *runningCalls) track(w http.ResponseWriter, r *http.Request, message gjson.Result) (callCtx context.Context, done func()) {
	callCtx, cancel := context.WithCancel(r.Context())
	key := callKey{credential: r.Header.Get("Authorization"), session: r.Header.Get(sessionHeader)}
	switch method := message.Get("method").Str; {
	case method == "initialize":
		w.Header().Set(sessionHeader, rand.Text())
	case key.session == "":
	case method == "notifications/cancelled":
		key.id = message.Get("params.requestId").Raw
		if other, running := c.cancels.Load(key); running {
			(*other.(*context.CancelFunc))()
		}
	case message.Get("id").Exists():
		key.id = message.Get("id").Raw
		c.cancels.Store(key, &cancel)
		return callCtx, func() {
			c.cancels.CompareAndDelete(key, &cancel)
			cancel()
		}
	}
	return callCtx, cancel
}

// cancelWithRequest cancels a call when its HTTP request is cancelled, because the SDK
// detaches the call's context.
func cancelWithRequest(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(stateOf(ctx).callCtx, cancel)()
		return next(ctx, method, request)
	}
}
