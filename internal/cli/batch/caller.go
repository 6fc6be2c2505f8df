package batch

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

const (
	// These are how many consecutive failures open the circuit breaker. A server that
	// still answers, if only with 503, may be failing on one route, so its limit is
	// higher.
	maxUnanswered, maxRefused = 3, Readers
	// cooldown is how long the breaker stays open and fails lines without sending
	// them. It closes again so that a long-running batch survives a restart of the
	// server.
	cooldown = 2 * time.Second
)

type connector = func(ctx context.Context, mutates bool) (*httpx.Client, error)

// Caller wraps an Invoker with a shared connection and a circuit breaker, so that
// an outage does not make every line wait. It acts only where a line would
// connect, so validation, confirmation and dry runs are unchanged.
type Caller struct {
	invoker invoke.Invoker
	all     bool
	explain func(error) error

	// noBatches is set once the server has refused a batch request.
	noBatches atomic.Bool

	mu       sync.Mutex
	failures int
	outage   *failure.Error
	until    time.Time
}

// NewCaller wraps invoker. With all, a list is read to its end. explain adds to
// a failure what the target knows, and never runs while that is connecting.
func NewCaller(invoker invoke.Invoker, all bool, explain func(error) error) *Caller {
	c := &Caller{invoker: invoker, all: all, explain: explain}
	c.invoker.Connect, c.invoker.ConnectPublic = c.connectOnce(invoker.Connect), c.connectOnce(invoker.ConnectPublic)
	if invoker.Prefix != nil {
		c.invoker.Prefix = sync.OnceValues(invoker.Prefix)
	}
	return c
}

// connectOnce connects once, so that a missing target or a locked keyring is not
// asked for again. A confirmed batch connects as a write does, so that it can
// start with a read on a data folder that does not exist yet.
func (c *Caller) connectOnce(connect connector) connector {
	if connect == nil {
		return nil
	}
	var client *httpx.Client
	var err error
	return func(ctx context.Context, _ bool) (*httpx.Client, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.outage != nil && time.Now().Before(c.until) {
			return nil, c.outage
		}
		if client == nil && err == nil {
			client, err = connect(ctx, c.invoker.Confirm)
		}
		return client, err
	}
}

// Call runs one line's action. It is safe for concurrent use.
func (c *Caller) Call(ctx context.Context, action *registry.Action, in registry.Input) (invoke.Result, error) {
	call := c.invoker.Run
	if c.readsAllPages(action) {
		call = c.invoker.All
	}
	result, err := call(ctx, action, in)
	if err == nil {
		err = invoke.Shortfall(action, result)
	}
	return c.conclude(result, err)
}

// CanGroup reports whether a line with this action can share a request with others.
func (c *Caller) CanGroup(action *registry.Action) bool {
	return !c.noBatches.Load() && !c.readsAllPages(action) && c.invoker.CanBatch(action)
}

// CallGroup implements Grouper.
func (c *Caller) CallGroup(ctx context.Context, calls []invoke.Call, stop bool, settle func(invoke.Result, error)) {
	if c.noBatches.Load() {
		return
	}
	// Any other error settles nothing, and Call meets it again for each line.
	err := c.invoker.Batch(ctx, calls, stop, func(result invoke.Result, err error) { settle(c.conclude(result, err)) })
	if errors.Is(err, httpx.ErrNoBatch) {
		c.noBatches.Store(true)
	}
}

func (c *Caller) readsAllPages(action *registry.Action) bool {
	return c.all && invoke.HasPages(action)
}

// conclude updates the circuit breaker with a line's outcome, and explains a failure.
func (c *Caller) conclude(result invoke.Result, err error) (invoke.Result, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		c.failures, c.until = 0, time.Time{}
		return result, nil
	}
	c.observe(failure.From(err))
	return invoke.Result{}, c.explain(err)
}

var errUnsent = errors.New("not sent, because the lines before it found the server unavailable")

func (c *Caller) observe(f *failure.Error) {
	limit := maxUnanswered
	switch {
	case errors.Is(f, errUnsent):
		return
	case f.HTTP != nil && f.Code == failure.Unavailable:
		limit = maxRefused
	case f.HTTP != nil:
		c.failures = 0
		return
	case f.Code != failure.Unavailable && f.Code != failure.OutcomeUnknown:
		return
	}
	if c.failures++; c.failures >= limit {
		c.outage = failure.New(failure.Unavailable, "%w", errUnsent).WithHint("check that the server is running, then run this line again")
		c.until = time.Now().Add(cooldown)
	}
}
