package batch

import (
	"context"
	"time"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

const (
	// maxGroup is the most lines in one request, and so the most writes that a lost
	// connection can leave unknown.
	maxGroup = 64
	// interruptGrace is how long the writes of a group may take to answer after an
	// interrupt, so that it does not leave all of them unknown.
	interruptGrace = 2 * time.Second
)

// A Grouper runs consecutive reads, or consecutive writes, in one request.
type Grouper interface {
	CanGroup(*registry.Action) bool
	// CallGroup calls settle for as many of the first calls as it can, which may be
	// none. The rest are safe to run afterwards. With stop, none runs after a failure.
	CallGroup(ctx context.Context, calls []invoke.Call, stop bool, settle func(invoke.Result, error))
}

// gather returns first with the lines after it that can share its request. It takes
// only lines that have been read already, so no answer waits for more input.
func (r *run) gather(first *job) []*job {
	group := []*job{first}
	fits := func(j *job) bool {
		return j.Failure == nil && j.writes() == first.writes() && r.Grouper.CanGroup(j.action)
	}
	if r.Grouper == nil || r.Parallel != 0 || !fits(first) {
		return group
	}
	// Groups grow as lines succeed, so a short batch, or one that fails at once, risks little.
	size := min(maxGroup, int(r.succeeded.Load()), 1+len(r.parsed))
	if !first.writes() {
		// The server runs a group in order, so reads are spread over all the slots.
		size = min(size, 1+len(r.parsed)/Readers)
	}
	for len(group) < size {
		j := <-r.parsed
		if !fits(j) {
			r.held = j
			break
		}
		group = append(group, j)
	}
	return group
}

// runGroup settles every line of a group. A line that the Grouper leaves runs alone.
func (r *run) runGroup(ctx context.Context, group []*job) {
	for first := group[0]; len(group) > 0; {
		j := group[0]
		if j != first && j.writes() {
			if j.Failure = r.stopped.Load(); j.Failure == nil && ctx.Err() != nil {
				j.Failure = failure.New(Skipped, "not run, because the batch was interrupted")
			}
		}
		settled := 0
		if j.Failure == nil && len(group) > 1 {
			settled = r.sendGroup(ctx, group)
		}
		switch {
		case settled > 0:
		case j.Failure != nil:
			r.finish(j)
		default:
			result, err := r.Call(ctx, j.action, j.input)
			r.settle(j, result, err)
		}
		group = group[max(settled, 1):]
	}
}

// sendGroup makes one request, and returns how many lines that settled.
func (r *run) sendGroup(ctx context.Context, group []*job) (settled int) {
	calls := make([]invoke.Call, len(group))
	for i, j := range group {
		calls[i] = invoke.Call{Action: j.action, Input: j.input}
	}
	writes := group[0].writes()
	if writes {
		lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(ctx, func() { time.AfterFunc(interruptGrace, cancel) })()
		ctx = lingering
	}
	r.Grouper.CallGroup(ctx, calls, writes && !r.KeepGoing, func(result invoke.Result, err error) {
		r.settle(group[settled], result, err)
		settled++
	})
	return settled
}
