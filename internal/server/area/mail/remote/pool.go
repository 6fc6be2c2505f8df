package remote

import (
	"context"
	"reflect"
	"sync"
	"time"
)

const (
	// perAccount, with a lookout each, stays below the ten connections that servers
	// commonly allow a user, since the user's other mail programs need some.
	perAccount   = 3
	idleTimeout  = 2 * time.Minute
	probeTimeout = 5 * time.Second
	workTimeout  = 10 * time.Minute
)

// Pool keeps connections between requests. Its zero value is ready to use.
type Pool struct {
	mu       sync.Mutex
	accounts map[string]*line
}

// line is one account's connections.
type line struct {
	turns chan struct{}
	idle  chan parked
}

type parked struct {
	*Conn
	// claim stops the connection's expiry, and reports whether that was in time.
	claim func() bool
}

func (p *Pool) line(account string) *line {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.accounts == nil {
		p.accounts = map[string]*line{}
	}
	if p.accounts[account] == nil {
		p.accounts[account] = &line{make(chan struct{}, perAccount), make(chan parked, perAccount)}
	}
	return p.accounts[account]
}

// Use runs work, once, on a connection that has just answered. The connection
// is then kept until it has been idle for a while, or stopping ends.
func (p *Pool) Use(ctx, stopping context.Context, account string, login Login, work func(*Conn) error) error {
	l := p.line(account)
	select {
	case l.turns <- struct{}{}:
		defer func() { <-l.turns }()
	case <-ctx.Done():
		return ctx.Err()
	}
	c, err := l.take(ctx, login)
	if err != nil {
		return err
	}
	defer l.park(stopping, c)
	return c.wire.within(ctx, workTimeout, func() error { return work(c) })
}

func (l *line) take(ctx context.Context, login Login) (*Conn, error) {
	for {
		select {
		case c := <-l.idle:
			// Login includes the allowances, which a connection must not outlive.
			if c.claim() && reflect.DeepEqual(c.login, login) && c.wire.within(ctx, probeTimeout, func() error { return c.Noop().Wait() }) == nil {
				return c.Conn, nil
			}
			c.wire.Close()
		default:
			return dial(ctx, login)
		}
	}
}

// park also takes a broken connection, which the next probe weeds out.
func (l *line) park(stopping context.Context, c *Conn) {
	idle, cancel := context.WithTimeout(stopping, idleTimeout)
	stop := context.AfterFunc(idle, func() { c.wire.Close() })
	select {
	case l.idle <- parked{c, func() bool { defer cancel(); return stop() }}:
	default:
		cancel()
	}
}

// Forget closes an account's idle connections.
func (p *Pool) Forget(account string) {
	l := p.line(account)
	p.mu.Lock()
	delete(p.accounts, account)
	p.mu.Unlock()
	for {
		select {
		case c := <-l.idle:
			c.claim()
			c.wire.Close()
		default:
			return
		}
	}
}
