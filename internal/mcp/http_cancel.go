package mcp

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// labelHeader is echoed by a client that began with initialize. No session stands
// behind it: it only tells apart two clients that share a token and count alike.
const labelHeader = "Mcp-Session-Id"

// runningCalls lets a client of 2025-11-25 cancel a call, which it does in a
// request of its own. A later client just hangs up.
type runningCalls struct {
	cancels sync.Map // of *context.CancelFunc, by callKey
}

type callKey struct{ credential, label, id string }

// follow returns a context that ends when the client no longer wants an answer
// to message. The caller calls done once it has answered.
func (c *runningCalls) follow(w http.ResponseWriter, r *http.Request, message gjson.Result) (wanted context.Context, done func()) {
	wanted, cancel := context.WithCancel(r.Context())
	key := callKey{credential: r.Header.Get("Authorization"), label: r.Header.Get(labelHeader)}
	switch method := message.Get("method").Str; {
	case method == "initialize":
		w.Header().Set(labelHeader, rand.Text())
	case key.label == "":
	case method == "notifications/cancelled":
		key.id = message.Get("params.requestId").Raw
		if other, running := c.cancels.Load(key); running {
			(*other.(*context.CancelFunc))()
		}
	case message.Get("id").Exists():
		key.id = message.Get("id").Raw
		c.cancels.Store(key, &cancel)
		return wanted, func() {
			c.cancels.CompareAndDelete(key, &cancel)
			cancel()
		}
	}
	return wanted, cancel
}

// whileWanted ties a call to its request, from which the SDK detaches it.
func whileWanted(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(visitOf(ctx).wanted, cancel)()
		return next(ctx, method, request)
	}
}
