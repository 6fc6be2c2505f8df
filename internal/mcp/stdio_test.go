package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/mcp"
)

func TestStdioContinuesAfterABadLine(t *testing.T) {
	replies := homeClient(t).send("oops\r\n\r\n[]\n\uFEFF" + strings.TrimSpace(callLine("list_notes", "{}")) + "\r\n")
	if len(replies) != 3 || replies[0].Get("error.code").Int() != -32700 || replies[1].Get("error.code").Int() != -32600 ||
		!replies[2].Get("result.structuredContent.items").IsArray() {
		t.Errorf("got %v", replies)
	}
}

func TestStdioCancellationReachesTheRoute(t *testing.T) {
	for _, signalled := range []bool{false, true} {
		started, cancelled, ended := make(chan struct{}), make(chan struct{}), make(chan error)
		r := newStdioClient(t, ownActions(t), http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			close(started)
			<-r.Context().Done()
			close(cancelled)
		}))
		ctx, signal := context.WithCancel(t.Context())
		stdin, client := io.Pipe()
		go func() {
			ended <- mcp.ServeStdio(ctx, mcp.NewServer(r.catalog, r.Options, r.Invoker), stdin, io.Discard)
		}()
		_, _ = io.WriteString(client, handshake+callLine("list_notes", "{}"))
		if <-started; signalled {
			signal()
		} else {
			_, _ = io.WriteString(client, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`+"\n")
		}
		<-cancelled
		_ = client.Close()
		if err := <-ended; !errors.Is(err, ctx.Err()) {
			t.Errorf("it ended with %v", err)
		}
		signal()
	}
}

func TestStdioSpeaksTheStatelessProtocol(t *testing.T) {
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	r := homeClient(t)
	var out strings.Builder
	requests := `{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{` + meta + "}}\n" +
		`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"list_notes",` + meta + "}}\n"
	err := mcp.ServeStdio(t.Context(), mcp.NewServer(r.catalog, r.Options, r.Invoker), strings.NewReader(requests), &out)
	if err != nil || strings.Count(out.String(), `"resultType":"complete"`) != 2 {
		t.Errorf("got %.500s, %v", out.String(), err)
	}
}

func FuzzStdio(f *testing.F) {
	f.Add(callLine("get_note", `{"path":"{\"id\":\"n1\"}","fields":"[\"id\"]","max_bytes":2048}`))
	f.Add(callLine("create_note", `{"body":{"title":"A","properties":"{}"}}`))
	f.Add(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":null}` + "\n" + `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	offline := func(context.Context, bool) (*httpx.Client, error) { return nil, errors.New("offline") }
	server := mcp.NewServer(mcp.NewCatalog(ownActions(f)), mcp.Options{Areas: []string{"notes"}}, invoke.Invoker{DryRun: true, Connect: offline})
	f.Fuzz(func(t *testing.T, lines string) {
		var out strings.Builder
		_ = mcp.ServeStdio(t.Context(), server, strings.NewReader(handshake+lines), &out) // It may refuse, but not hang or garble.
		for line := range strings.Lines(out.String()) {
			if !json.Valid([]byte(line)) {
				t.Errorf("stdout holds %q", line)
			}
		}
	})
}
