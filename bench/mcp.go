package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"
)

const (
	mcpHello = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}` + "\n" +
		`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n"
	mcpList = `{"jsonrpc":"2.0","id":2,"method":"tools/list"}` + "\n"
	// callsPerRun makes up for how short one call is.
	callsPerRun = 20
)

// mcpTools measures the start of a server on stdio, and what a tool call adds to its request.
func mcpTools(ctx context.Context, b *bench) ([]row, error) {
	r, noteID, err := b.serveNotes(ctx, smallHome)
	if err != nil {
		return nil, err
	}
	defer r.stop()

	list := func(flags ...string) *command {
		c := b.calternal(`"name":"create_note"`, append([]string{"mcp", "--confirm"}, flags...)...)
		c.stdin = mcpHello + mcpList
		return c
	}
	noteURL := r.url + "/api/v1/notes/" + noteID
	remote, local, ghGet := r.signIn(list()), list("--local", r.dir), gh(r, noteText, "api", "--header", r.authorization(), noteURL)
	if err := b.measure(ctx, remote, local, ghGet); err != nil {
		return nil, err
	}

	call := `{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"get_note","arguments":{"path":{"id":"` + noteID + `"}}}}` + "\n"
	overStdio, stop, err := b.mcpSession(ctx, r.signIn(b.calternal("", "mcp")), call)
	if err != nil {
		return nil, err
	}
	defer stop()
	plain, stdio, endpoint := &command{}, &command{}, &command{}
	exchanges := map[*command]func() ([]byte, error){
		plain:    func() ([]byte, error) { return r.exchange(ctx, http.MethodGet, noteURL, "") },
		stdio:    overStdio,
		endpoint: func() ([]byte, error) { return r.exchange(ctx, http.MethodPost, r.url+"/mcp", call) },
	}
	err = interleave(b.runs*callsPerRun, []*command{plain, stdio, endpoint}, func(c *command) (time.Duration, error) {
		start := time.Now()
		reply, err := exchanges[c]()
		took := time.Since(start)
		if err == nil && !bytes.Contains(reply, []byte(noteText)) {
			err = fmt.Errorf("the reply lacks the Note: %s", reply)
		}
		return took, err
	})
	return []row{
		within("Start to a full tools/list", remote, "gh GET", ghGet, 1),
		within("Start to a full tools/list, `--local`", local, "gh GET", ghGet, 1),
		adds("Tool call over stdio", stdio, plain),
		adds("Tool call at `/mcp`", endpoint, plain),
	}, err
}

// adds asks that a tool call take at most a millisecond longer than its request.
func adds(job string, call, request *command) row {
	spell := func(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }
	extra := call.median - request.median
	return row{job, spell(call.median), "the same HTTP request: " + spell(request.median), spell(extra) + " more", "≤ 1 ms more", extra <= time.Millisecond, call.runs}
}

// mcpSession starts a server on stdio, and returns a function that sends it the call.
func (b *bench) mcpSession(ctx context.Context, c *command, call string) (send func() ([]byte, error), stop func(), err error) {
	cmd := b.process(ctx, c.env, c.args)
	cmd.Stderr = os.Stderr
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, nil, err
	}
	stop = func() { _, _ = stdin.Close(), cmd.Wait() } // A failure has shown in a reply by then.
	replies := bufio.NewReader(stdout)
	ask := func(message string) ([]byte, error) {
		if _, err := io.WriteString(stdin, message); err != nil {
			return nil, err
		}
		return replies.ReadBytes('\n')
	}
	if _, err := ask(mcpHello); err != nil {
		stop()
		return nil, nil, err
	}
	return func() ([]byte, error) { return ask(call) }, stop, nil
}
