package batch

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

const (
	// So many lines in a row make an outage. A server that still answers, if only
	// with 503, may be failing on one route, so it is given longer.
	mostUnanswered, mostRefused = 3, Readers
	// rest is how long an outage fails lines unsent. It ends, so that a process
	// which keeps a batch open outlives a restart of the server.
	rest = 2 * time.Second
)

type connector = func(ctx context.Context, mutates bool) (*httpx.Client, error)

// Caller is an Invoker for many lines: a failure that concerns them all is paid
// for once. It steps in only where a line would connect, so validation,
// confirmation and dry runs are the Invoker's own.
type Caller struct {
	invoker invoke.Invoker
	all     bool
	explain func(error) error

	mu     sync.Mutex
	streak int
	outage *failure.Error
	until  time.Time
}

// NewCaller wraps invoker. With all, a list is read to its end. explain adds to
// a failure what the target knows, and never runs while that is connecting.
func NewCaller(invoker invoke.Invoker, all bool, explain func(error) error) *Caller {
	c := &Caller{invoker: invoker, all: all, explain: explain}
	c.invoker.Connect, c.invoker.ConnectPublic = c.guard(invoker.Connect), c.guard(invoker.ConnectPublic)
	if invoker.Prefix != nil {
		c.invoker.Prefix = sync.OnceValues(invoker.Prefix)
	}
	return c
}

// guard connects once, so that a missing target or a locked keyring is not asked
// for again. A confirmed batch connects as a write does, so that it can start
// with a read on a data folder that does not exist yet.
func (c *Caller) guard(connect connector) connector {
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
	if c.all && (action.Paged || action.Linked) {
		call = c.invoker.All
	}
	result, err := call(ctx, action, in)
	if err == nil {
		err = invoke.Shortfall(action, result)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		c.streak, c.until = 0, time.Time{}
		return result, nil
	}
	c.observe(failure.From(err))
	return invoke.Result{}, c.explain(err)
}

var errUnsent = errors.New("not sent, because the lines before it found the server unavailable")

func (c *Caller) observe(f *failure.Error) {
	most := mostUnanswered
	switch {
	case errors.Is(f, errUnsent):
		return
	case f.HTTP != nil && f.Code == failure.Unavailable:
		most = mostRefused
	case f.HTTP != nil:
		c.streak = 0
		return
	case f.Code != failure.Unavailable && f.Code != failure.OutcomeUnknown:
		return
	}
	if c.streak++; c.streak >= most {
		c.outage = failure.New(failure.Unavailable, "%w", errUnsent).WithHint("check that the server is running, then run this line again")
		c.until = time.Now().Add(rest)
	}
}
