package app

import (
	"context"
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

// ShowSecret runs an action that answers with a token, and prints the token
// alone unless a machine's format was asked for. describe, if not nil, then says
// more of the reply on stderr. list is the command that lists what the action creates.
func (a *App) ShowSecret(ctx context.Context, id string, input registry.Values, list string, describe func(gjson.Result)) error {
	if a.DryRun || a.Printer().Machine() {
		return a.Show(ctx, id, input)
	}
	created, err := a.Session().Call(ctx, id, input)
	if err != nil {
		return err
	}
	reply := gjson.ParseBytes(created.JSON)
	token := reply.Get("token")
	if token.Str == "" {
		return failure.New(failure.OutcomeUnknown, "the server's reply holds no token").WithHint("'%s' shows whether one was created", list)
	}
	if err := a.Printer().Result(json.RawMessage(token.Raw), nil); err != nil {
		return err
	}
	if describe != nil {
		describe(reply)
	}
	a.Printer().Chatter("copy the token now: it is not shown again. Its ID is %s", reply.Get("id").Str)
	return nil
}
