package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	readDoc = "arinova.doc.get_doc"
	// maxGatewayRuns keeps both comparisons within an agent's burst of 3,000 reads.
	maxGatewayRuns = 1000
)

func gateway(ctx context.Context, b *bench) ([]row, error) {
	if b.runs > maxGatewayRuns {
		return nil, fmt.Errorf("an agent's rate limit allows -runs %d at most", maxGatewayRuns)
	}
	rows, err := gatewayReadRows(ctx, b)
	if err != nil {
		return nil, err
	}
	sheet, err := sheetRows(ctx, b)
	return append(rows, sheet...), err
}

// gatewayReadRows reads one doc as an agent and as its owner. Each call has an ID
// of its own, so none is a replay.
func gatewayReadRows(ctx context.Context, b *bench) ([]row, error) {
	var created gjson.Result
	r, err := b.serveSeeded(ctx, func(o owner) (err error) {
		created, err = o.post(ctx, "agents", "application/json", []byte(`{"name":"bench"}`))
		return err
	})
	if err != nil {
		return nil, err
	}
	defer r.stop()
	bot := &remote{url: r.url, token: created.Get("token").Str}
	asOwner, asAgent := newLoadClient(r, 0), newLoadClient(bot, 0)
	call := func(action, arguments string) (gjson.Result, error) {
		return asAgent.call(ctx, http.MethodPost, "/actions/call", "", fmt.Sprintf(`{"id":%q,"action":%q,"arguments":%s}`, rand.Text(), action, arguments))
	}
	doc, err := call("arinova.doc.create_doc", fmt.Sprintf(`{"title":"Plan","content":%q}`, strings.Repeat(noteText+"\n", 10)))
	if err != nil {
		return nil, err
	}
	id := doc.Get("result.id").Str
	arguments := fmt.Sprintf(`{"docId":%q}`, id)

	through := bot.signIn(b.calternal(noteText, "agent", "call", readDoc, arguments, "--json"))
	direct := r.signIn(b.calternal(noteText, "action", "doc", "get", id, "--json"))
	if err := b.measure(ctx, through, direct); err != nil {
		return nil, err
	}

	called, got := &command{}, &command{}
	err = interleave(b.runs, []*command{called, got}, func(c *command) (time.Duration, error) {
		var reply gjson.Result
		var err error
		start := time.Now()
		if c == called {
			reply, err = call(readDoc, arguments)
		} else {
			reply, err = asOwner.get(ctx, "/docs/"+id)
		}
		took := time.Since(start)
		if err == nil && !strings.Contains(reply.Raw, noteText) {
			err = fmt.Errorf("the reply lacks the doc: %s", reply.Raw)
		}
		return took, err
	})
	return []row{
		within("Gateway read, a whole command", through, "direct route", direct, 2),
		within("Gateway read, a request on an open connection", called, "direct route", got, 2),
	}, err
}
