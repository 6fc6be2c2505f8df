package batch

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

const read, write = `{"action":"read"}` + "\n", `{"action":"write"}` + "\n"

func find(id string) (*registry.Action, error) {
	if id != "read" && id != "write" {
		return nil, failure.New(failure.Usage, "unknown action")
	}
	action := &registry.Action{}
	action.ID, action.Mutates = id, id == "write"
	return action, nil
}

func succeed(context.Context, *registry.Action, registry.Input) (invoke.Result, error) {
	return invoke.Result{JSON: json.RawMessage("{}")}, nil
}

type reporter func(Outcome) error

func (r reporter) Report(o Outcome) error { return r(o) }
func (reporter) Flush() error             { return nil }

func into(all *[]Outcome) reporter {
	return func(o Outcome) error { *all = append(*all, o); return nil }
}

func codeOf(o Outcome) failure.Code {
	if o.Failure == nil {
		return ""
	}
	return o.Failure.Code
}

// A lineTrace is one random line, with what happened to it on a shared clock.
type lineTrace struct {
	writes, garbled bool
	code            failure.Code
	yields          int
	began, ended    int64
}

func TestOrderingRules(t *testing.T) {
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 5))
		traces := make([]lineTrace, random.IntN(150))
		var input strings.Builder
		for i := range traces {
			p := lineTrace{writes: random.IntN(5) == 0, yields: random.IntN(20)}
			id := map[bool]string{false: "read", true: "write"}[p.writes]
			switch random.IntN(60) {
			case 0:
				p, id = lineTrace{garbled: true, code: failure.Usage}, "typo"
			case 1, 2:
				p.code = failure.Conflict
			case 3:
				p.code = failure.OutcomeUnknown
			}
			traces[i] = p
			fmt.Fprintf(&input, `{"action":%q,"input":{"body":%d}}`+"\n", id, i)
		}
		b := Batch{Find: find, Parallel: []int{0, 0, 1, 5}[random.IntN(4)], KeepGoing: random.IntN(3) == 0}
		var clock, running atomic.Int64
		b.Call = func(_ context.Context, _ *registry.Action, in registry.Input) (invoke.Result, error) {
			var i int
			_ = json.Unmarshal(in.Body, &i)
			p := &traces[i]
			if now := int(running.Add(1)); p.began != 0 || now > Readers || b.Parallel > 0 && now > b.Parallel {
				t.Errorf("seed %d: line %d ran twice, or as one of %d", seed, i+1, now)
			}
			defer running.Add(-1)
			p.began = clock.Add(1)
			for range p.yields {
				runtime.Gosched()
			}
			if p.ended = clock.Add(1); p.code != "" {
				return invoke.Result{}, failure.New(p.code, "refused")
			}
			return invoke.Result{JSON: in.Body}, nil
		}
		var got []Outcome
		err := b.Run(t.Context(), strings.NewReader(input.String()), into(&got))
		if len(got) != len(traces) {
			t.Fatalf("seed %d: %d outcomes for %d lines", seed, len(got), len(traces))
		}
		var failed, mayStop, mustStop, unclear bool
		var allEnded, writeEnded int64
		for i, p := range traces {
			code := codeOf(got[i])
			if p.writes && unclear && !b.KeepGoing {
				mayStop, mustStop = true, true
			}
			skipped := code == Skipped
			switch {
			case got[i].Line != i+1, code == "" && string(got[i].Result) != fmt.Sprint(i), !skipped && code != p.code:
				t.Fatalf("seed %d: line %d got %+v", seed, i+1, got[i])
			case skipped && (!mayStop || p.began != 0), !skipped && mustStop:
				t.Fatalf("seed %d: line %d: skipped is %t", seed, i+1, skipped)
			case p.began != 0 && b.Parallel == 0 && (p.began < writeEnded || p.writes && p.began < allEnded):
				t.Fatalf("seed %d: line %d did not wait its turn", seed, i+1)
			}
			allEnded = max(allEnded, p.ended)
			if p.writes {
				writeEnded = max(writeEnded, p.ended)
			}
			stops := p.writes && code != "" && !b.KeepGoing
			mayStop, mustStop = mayStop || stops, skipped || stops && b.Parallel <= 1
			failed, unclear = failed || code != "", unclear || p.garbled
		}
		if failed != (err != nil) || failed && !failure.Is(err, failure.Partial) {
			t.Fatalf("seed %d: failed is %t, and the batch gave %v", seed, failed, err)
		}
	}
}

// No call returns until all have begun, so this ends only if they overlap.
func TestLinesOverlap(t *testing.T) {
	for line, parallel := range map[string]int{read: 0, write: Readers} {
		var begun sync.WaitGroup
		begun.Add(Readers)
		b := Batch{Find: find, Parallel: parallel, Call: func(context.Context, *registry.Action, registry.Input) (invoke.Result, error) {
			begun.Done()
			begun.Wait()
			return invoke.Result{}, nil
		}}
		if err := b.Run(t.Context(), strings.NewReader(strings.Repeat(line, Readers)), into(new([]Outcome))); err != nil {
			t.Error(err)
		}
	}
}

type buffered struct{ *bufio.Writer }

func (b buffered) Report(o Outcome) error {
	_, err := fmt.Fprintln(b, o.Line, codeOf(o))
	return err
}

func TestACoprocessIsAnsweredAndCanInterrupt(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	input, ask := io.Pipe()
	defer ask.Close()
	answers, output := io.Pipe()
	sent, done := make(chan struct{}), make(chan error)
	b := Batch{Find: find, Call: func(ctx context.Context, action *registry.Action, _ registry.Input) (invoke.Result, error) {
		if !action.Mutates {
			return invoke.Result{}, nil
		}
		close(sent)
		<-ctx.Done()
		return invoke.Result{}, failure.New(failure.OutcomeUnknown, "interrupted")
	}}
	go func() { done <- b.Run(ctx, input, buffered{bufio.NewWriter(output)}) }()
	lines := bufio.NewScanner(answers)
	expect := func(want string) {
		t.Helper()
		if lines.Scan(); lines.Text() != want {
			t.Fatalf("got %q, want %q", lines.Text(), want)
		}
	}
	fmt.Fprint(ask, read)
	expect("1 ")
	fmt.Fprint(ask, "\n"+read+write+read)
	expect("3 ")
	<-sent
	interrupt()
	expect("4 outcome_unknown")
	if err := <-done; !failure.Is(err, failure.OutcomeUnknown) || !strings.Contains(err.Error(), "no line after line 4 was run") {
		t.Errorf("got %v", err)
	}
}

type endless string

func (e endless) Read(p []byte) (int, error) { return copy(p, e), nil }

func TestLookAheadIsBounded(t *testing.T) {
	for line, limit := range map[string]int64{read: 2 * lookAhead, write: 1} {
		var calls atomic.Int64
		b := Batch{Find: find, Call: func(ctx context.Context, action *registry.Action, in registry.Input) (invoke.Result, error) {
			calls.Add(1)
			return succeed(ctx, action, in)
		}}
		full := errors.New("disk full")
		err := b.Run(t.Context(), endless(line), reporter(func(Outcome) error {
			for range 2000 {
				runtime.Gosched()
			}
			return full
		}))
		if !errors.Is(err, full) || calls.Load() > limit {
			t.Errorf("%s: %d calls, and %v", line, calls.Load(), err)
		}
	}
}
