package invoke

import (
	"context"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/registry"
)

// A Call is an action with its input.
type Call struct {
	Action *registry.Action
	Input  registry.Input
}

// CanBatch reports whether the batch route of our own server can carry action.
func (v *Invoker) CanBatch(action *registry.Action) bool {
	isJSON := func(encoding registry.Encoding) bool {
		return encoding == registry.EncodingJSON || encoding == registry.EncodingEmpty || encoding == ""
	}
	return !v.DryRun && !action.Foreign() && strings.HasPrefix(action.Path, "/api/v1/") &&
		isJSON(action.RequestEncoding) && isJSON(action.ResponseEncoding) && slices.Contains(action.Credentials, registry.CredentialBearer)
}

// Batch is Run for several calls in one request, as httpx.Client.Batch describes.
// CanBatch must hold for each. It ends before a call that is invalid or cannot be
// sent, and leaves it to Run to say why.
func (v *Invoker) Batch(ctx context.Context, calls []Call, stop bool, settle func(Result, error)) error {
	client, err := v.connect(ctx, calls[0].Action)
	if err != nil {
		return err
	}
	requests := make([]httpx.Request, 0, len(calls))
	for _, call := range calls {
		c, err := v.Prepare(call.Action, call.Input)
		if err != nil {
			break
		}
		requests = append(requests, c.wireFor(client, c.request))
	}
	if len(requests) < 2 {
		return nil
	}
	return client.Batch(ctx, requests, stop, func(reply httpx.Reply, err error) {
		action := calls[0].Action
		if calls = calls[1:]; err != nil {
			settle(Result{}, err)
		} else {
			settle(jsonResult(action, reply))
		}
	})
}
