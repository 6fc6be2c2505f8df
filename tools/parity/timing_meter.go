package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/registry"
)

// settleLimit bounds the wait for work that a call leaves behind.
const settleLimit = 10 * time.Second

// A cost is what one call took. cpu is that of client and server together.
type cost struct{ cpu, wall time.Duration }

// A metered surface knows the processor time that its clients have used so far.
type metered interface {
	surface
	used() time.Duration
}

// A stopwatch records each call that succeeds, with the jobs that it starts in the server.
type stopwatch struct {
	metered
	server int
	record func(action string, took cost)
}

func (s stopwatch) call(ctx context.Context, action *registry.Action, input json.RawMessage) (json.RawMessage, error) {
	before := cpuWhenIdle(s.server) + s.used()
	start := time.Now()
	result, err := s.metered.call(ctx, action, input)
	wall := time.Since(start)
	if _, skip := s.metered.(unrecorded); !skip && err == nil && checkResult(action, result) == nil {
		s.record(action.ID, cost{cpuWhenIdle(s.server) + s.used() - before, wall})
	}
	return result, err
}

// cpuWhenIdle returns a process's processor time, once none of its threads wants to run.
func cpuWhenIdle(pid int) (total time.Duration) {
	for limit, busy := time.Now().Add(settleLimit), true; busy && time.Now().Before(limit); {
		total, busy = 0, false
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid)) // The pattern is valid.
		for _, thread := range threads {
			// A thread that has ended reads as idle.
			state, _ := os.ReadFile(thread + "/stat")
			times, _ := os.ReadFile(thread + "/schedstat")
			var ran time.Duration
			_, _ = fmt.Sscan(string(times), &ran)
			total, busy = total+ran, busy || bytes.Contains(state, []byte(") R "))
		}
		if busy {
			time.Sleep(time.Millisecond)
		}
	}
	return total
}

// inServer is a surface whose client is this program, and so no part of the product.
type inServer struct{ surface }

func (inServer) used() time.Duration { return 0 }

// unrecorded makes calls that the access method under test cannot, and that are not recorded.
type unrecorded struct{ inServer }

// processes starts the binary for each call.
type processes struct {
	start func(context.Context, ...string) *exec.Cmd
	cpu   time.Duration
}

// openLocal leaves another token's calls to the API, because --local is always the owner.
func openLocal(_ context.Context, u *user) (metered, error) {
	if u.name != "owner" {
		return unrecorded{inServer{apiSurface{u}}}, nil
	}
	return &processes{start: u.home.localCommand}, nil
}

func (p *processes) call(ctx context.Context, action *registry.Action, input json.RawMessage) (json.RawMessage, error) {
	cmd := p.start(ctx, "action", action.Area, action.Verb)
	result, err := runAction(cmd, action.Mutates, input)
	if state := cmd.ProcessState; state != nil {
		p.cpu += state.UserTime() + state.SystemTime()
	}
	return result, err
}

func (p *processes) used() time.Duration { return p.cpu }

func (*processes) close() {}

// batchSurface feeds one 'calternal action batch' a line at a time.
type batchSurface struct {
	cmd      *exec.Cmd
	lines    io.WriteCloser
	outcomes *bufio.Reader
}

func openBatch(ctx context.Context, u *user) (metered, error) {
	cmd := u.command(ctx, "action", "batch", "-", "--confirm", "--keep-going")
	lines, inErr := cmd.StdinPipe()
	outcomes, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	return batchSurface{cmd, lines, bufio.NewReader(outcomes)}, cmd.Start()
}

func (b batchSurface) call(_ context.Context, action *registry.Action, input json.RawMessage) (json.RawMessage, error) {
	if err := json.NewEncoder(b.lines).Encode(object{"action": action.ID, "input": input}); err != nil {
		return nil, err
	}
	line, err := b.outcomes.ReadBytes('\n')
	if err != nil {
		return nil, fmt.Errorf("the batch ended: %w", err)
	}
	if report := gjson.GetBytes(line, "error"); report.Exists() {
		return nil, &refusal{int(report.Get("http.status").Int()), report.Get("message").Str}
	}
	return json.RawMessage(gjson.GetBytes(line, "result").Raw), nil
}

func (b batchSurface) used() time.Duration { return cpuWhenIdle(b.cmd.Process.Pid) }

func (b batchSurface) close() {
	_ = b.lines.Close()
	_ = b.cmd.Wait() // Each line has reported its own outcome.
}
