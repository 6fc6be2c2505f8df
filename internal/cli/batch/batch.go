// Package batch runs a stream of actions, one to a line, through invoke.
//
// Every line that is not blank gets one outcome, in the order of the input, and
// no outcome waits for later input. Memory does not grow with the stream.
//
// Unless Parallel is set, a write starts only when every line before it has been
// reported, and nothing else starts until it has been reported too. Unless
// KeepGoing is set, nothing starts after a write has failed, and no write starts
// after an unreadable line that may have been a write. Consecutive writes that
// share a request count as one in these rules; the server keeps them in order.
package batch

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

// Skipped is the code of a line that was not run because of an earlier one.
const Skipped failure.Code = "skipped"

const (
	// MaxParallel is as many connections as a client keeps for reuse.
	MaxParallel = 64
	// Readers is how many consecutive reads run at once.
	Readers = 16
	// lookAhead bounds the lines that wait to start, and those that wait to be
	// reported behind a slow one.
	lookAhead = 256
	// flushInterval is how long an outcome may stay buffered while later ones are
	// pending.
	flushInterval = 10 * time.Millisecond
)

// Outcome is what became of one line: a result or a failure.
type Outcome struct {
	// Line counts from 1, and counts blank lines too, as an editor does.
	Line   int
	Result json.RawMessage
	// More is set when a Link header, which no result shows, names a next page.
	More    bool
	Failure *failure.Error
}

// Reporter takes the outcomes, from one goroutine. An error ends the batch.
type Reporter interface {
	Report(Outcome) error
	Flush() error
}

// Batch says how to run lines.
type Batch struct {
	// Find returns the action with an ID.
	Find func(id string) (*registry.Action, error)
	// Call runs one action, and is called concurrently.
	Call func(context.Context, *registry.Action, registry.Input) (invoke.Result, error)
	// Grouper, unless nil, lets consecutive lines share a request.
	Grouper Grouper
	// Parallel, unless zero, is how many lines run at once, writes included.
	Parallel  int
	KeepGoing bool
}

// job is a line in progress. Its outcome is final once done is closed.
type job struct {
	Outcome
	// action is nil when the line does not say what it would have done.
	action *registry.Action
	input  registry.Input
	done   chan struct{}
}

func (j *job) writes() bool { return j.action != nil && j.action.Mutates }

// run is the state of one Batch.Run.
type run struct {
	Batch
	slots           chan struct{} // one for each running group
	work            chan []*job
	parsed, ordered chan *job
	// held is a line that was taken from parsed but did not fit the last group.
	held       *job
	succeeded  atomic.Int64
	unreported sync.WaitGroup
	// stopped is the failure of every line that has not started, once it is set.
	stopped atomic.Pointer[failure.Error]
	// unclear is the first line that may have been meant as a write.
	unclear int
}

// Run runs the lines of input and reports each. If any failed, its error is a
// failure.Partial. When ctx ends, it reports the lines that had started and
// leaves the rest, without waiting for a silent input.
func (b Batch) Run(ctx context.Context, input io.Reader, to Reporter) error {
	width := cmp.Or(b.Parallel, Readers)
	r := &run{Batch: b, slots: make(chan struct{}, width), work: make(chan []*job, width),
		parsed: make(chan *job, lookAhead), ordered: make(chan *job, lookAhead)}
	for range width {
		go r.serve(ctx)
	}
	// Halting starts no more lines, but lets a write in progress finish.
	starting, halt := context.WithCancel(ctx)
	defer halt()
	var stopErr error
	go func() {
		defer close(r.ordered)
		defer close(r.work)
		stopErr = r.dispatch(starting, input)
	}()
	sum, err := r.report(to, halt)
	return sum.err(cmp.Or(err, stopErr, ctx.Err()))
}

// dispatch starts lines in order. Its error is why the input was not finished.
func (r *run) dispatch(ctx context.Context, input io.Reader) error {
	var unreadable error
	go func() {
		defer close(r.parsed)
		unreadable = eachLine(input, func(number int, text []byte, err error) bool {
			select {
			case r.parsed <- r.parse(number, text, err):
				return true
			case <-ctx.Done():
				return false
			}
		})
	}()
	for {
		j := r.held
		if r.held = nil; j == nil {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case j = <-r.parsed:
			}
		}
		if j == nil {
			return unreadable
		}
		if err := r.start(ctx, j); err != nil {
			return err
		}
	}
}

// start decides whether to run a line only once it has a slot, so that it knows of
// every failure among the lines that it waited for.
func (r *run) start(ctx context.Context, j *job) error {
	alone := j.writes() && r.Parallel == 0 && r.stopped.Load() == nil
	if alone {
		r.unreported.Wait()
	}
	r.slots <- struct{}{}
	if err := ctx.Err(); err != nil {
		return err
	}
	if j.action == nil {
		r.unclear = cmp.Or(r.unclear, j.Line)
	}
	if j.writes() && r.unclear != 0 {
		r.stop("line %d could not be understood, and may have been a write", r.unclear)
	}
	j.Failure = cmp.Or(r.stopped.Load(), j.Failure)
	group := r.gather(j)
	r.unreported.Add(len(group))
	if j.Failure == nil {
		r.work <- group
	} else {
		r.finish(j)
		<-r.slots
	}
	for _, j := range group {
		r.ordered <- j
	}
	if alone {
		r.unreported.Wait()
	}
	return nil
}

func (r *run) serve(ctx context.Context) {
	for group := range r.work {
		r.runGroup(ctx, group)
		<-r.slots
	}
}

// settle records what a line's call returned.
func (r *run) settle(j *job, result invoke.Result, err error) {
	if j.Result, j.More = result.JSON, result.More; err != nil {
		j.Failure = failure.From(err)
	} else {
		r.succeeded.Add(1)
	}
	r.finish(j)
}

func (r *run) finish(j *job) {
	switch {
	case j.Failure == nil || !j.writes() || j.Failure.Code == Skipped:
	case j.Failure.Code == failure.OutcomeUnknown:
		r.stop("the write on line %d has an unknown outcome", j.Line)
	default:
		r.stop("the write on line %d failed", j.Line)
	}
	close(j.done)
}

// stop keeps the first reason that it is given.
func (r *run) stop(reason string, line int) {
	if !r.KeepGoing && r.stopped.Load() == nil {
		r.stopped.CompareAndSwap(nil, failure.New(Skipped, "not run, because "+reason, line).
			WithHint("settle line %d, then run the skipped lines; --keep-going runs them regardless", line))
	}
}

// report passes on the outcomes in order. It flushes when no other is due, and
// after each write, so that the record of a change outlives a kill.
func (r *run) report(to Reporter, halt func()) (sum tally, err error) {
	tick := time.NewTicker(flushInterval)
	defer tick.Stop()
	for j := range r.ordered {
		select {
		case <-j.done:
		case <-tick.C:
			err = cmp.Or(err, to.Flush())
			<-j.done
		}
		sum.add(j.Outcome)
		if err == nil {
			err = to.Report(j.Outcome)
		}
		if len(r.ordered) == 0 || j.writes() && (j.Failure == nil || j.Failure.Code != Skipped) {
			err = cmp.Or(err, to.Flush())
		}
		if err != nil {
			halt()
		}
		r.unreported.Done()
	}
	return sum, err
}
