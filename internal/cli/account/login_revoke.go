package account

import (
	"context"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
)

// revokeTimeout keeps a server that has gone from holding up a logout.
const revokeTimeout = 10 * time.Second

// heldLogin is a credential that this machine is about to give up.
type heldLogin struct {
	app *app.App
	// client is nil when there is none, or when err says why it cannot be used.
	client *httpx.Client
	err    error
	reply  gjson.Result
}

// storedLogin is the target profile's own token. It sends nothing yet.
func storedLogin(ctx context.Context, a *app.App) *heldLogin {
	held := &heldLogin{app: a}
	// Another service has no Installations.
	if account, _ := a.Target.Account(); account != nil && !a.DryRun {
		held.client, held.err = a.Target.ConnectStored(ctx)
	}
	return held
}

// withdraw revokes an Installation that was granted but will not be kept.
func withdraw(ctx context.Context, a *app.App) {
	held := &heldLogin{app: a}
	held.client, held.err = a.Target.Connect(ctx, true)
	held.revoke(context.WithoutCancel(ctx), "the new Installation")
}

func (h *heldLogin) close() {
	if h.client != nil {
		h.client.Close()
	}
}

func (h *heldLogin) call(ctx context.Context, id string) gjson.Result {
	ctx, cancel := context.WithTimeout(ctx, revokeTimeout)
	defer cancel()
	invoker := invoke.Invoker{Connect: func(context.Context, bool) (*httpx.Client, error) { return h.client, nil }, Prefix: h.app.Target.Prefix}
	var result invoke.Result
	result, h.err = invoke.NewSession(h.app.Target.Registry, invoker).Call(ctx, id, nil)
	return gjson.ParseBytes(result.JSON)
}

// account is what the server says of the credential, or nothing.
func (h *heldLogin) account(ctx context.Context) gjson.Result {
	if h.client != nil && !h.reply.Exists() {
		h.reply = h.call(ctx, "get_account")
	}
	return h.reply
}

// revoke reports whether the credential has ended, and warns if it should have.
// Only an Installation is ended: a token of another kind may have other copies.
func (h *heldLogin) revoke(ctx context.Context, what string) bool {
	installation := h.account(ctx).Get("credential.kind").Str == "installation"
	if installation {
		h.call(ctx, "sign_out")
	}
	if h.err == nil {
		return installation
	}
	switch reply := failure.From(h.err).HTTP; {
	case reply == nil:
	case reply.Code == "unauthenticated": // A gateway's 401 would say nothing about the token.
		return true
	case reply.Code == "forbidden" && !installation: // Only an automation token may not ask whose it is.
		return false
	}
	h.app.Printer().Notice("could not revoke %s: %v; it may work until you remove it under Apps & Devices on the server's page", what, h.err)
	return false
}
