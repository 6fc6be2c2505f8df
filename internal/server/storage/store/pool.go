package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"sync"
)

// maxStatements bounds a connection's cache, since filters combine into many
// different queries.
const maxStatements = 512

// conn keeps its prepared statements for as long as it lives. database/sql
// would parse each query again in every transaction.
type conn struct {
	*sql.Conn
	statements map[string]*sql.Stmt
	hasFTS5    bool
	lax        bool
	recalled   recollection
}

// relax says whether commits may return before they are on the disk. SQLite acts
// on a pragma as it parses it, so this one cannot be kept prepared.
func (c *conn) relax(ctx context.Context, lax bool) error {
	if c.lax == lax {
		return nil
	}
	pragma := "PRAGMA synchronous=FULL"
	if c.lax = lax; lax {
		pragma = "PRAGMA synchronous=NORMAL"
	}
	_, err := c.ExecContext(ctx, pragma)
	return err
}

func (c *conn) statement(ctx context.Context, query string) (*sql.Stmt, error) {
	if known, ok := c.statements[query]; ok {
		return known, nil
	}
	prepared, err := c.PrepareContext(ctx, query)
	if err == nil {
		c.statements[query] = prepared
	}
	return prepared, err
}

func (c *conn) exec(ctx context.Context, query string, args ...any) (sql.Result, error) {
	prepared, err := c.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return prepared.ExecContext(ctx, args...)
}

// close ends the connection for good, and with it any open transaction.
func (c *conn) close() (err error) {
	for _, prepared := range c.statements {
		err = errors.Join(err, prepared.Close())
	}
	// ErrBadConn is how database/sql is told not to reuse a connection.
	_ = c.Raw(func(any) error { return driver.ErrBadConn })
	return err
}

// pool lends a bounded number of connections, the most recently used first.
type pool struct {
	db     *sql.DB
	setup  string
	places chan struct{}

	mu   sync.Mutex
	idle []*conn
}

func newPool(db *sql.DB, size int, setup string) *pool {
	return &pool{db: db, setup: setup, places: make(chan struct{}, size)}
}

func (p *pool) take(ctx context.Context) (*conn, error) {
	select {
	case p.places <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if c := p.pop(); c != nil {
		return c, nil
	}
	c, err := p.open(ctx)
	if err != nil {
		<-p.places
	}
	return c, err
}

func (p *pool) pop() *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	c := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return c
}

func (p *pool) open(ctx context.Context) (*conn, error) {
	raw, err := p.db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: raw, statements: map[string]*sql.Stmt{}}
	if _, err := raw.ExecContext(ctx, p.setup); err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

// give returns c to the pool, or closes it when its state is in doubt.
func (p *pool) give(c *conn, sound bool) {
	if sound && len(c.statements) <= maxStatements {
		p.mu.Lock()
		p.idle = append(p.idle, c)
		p.mu.Unlock()
	} else {
		_ = c.close()
	}
	<-p.places
}

func (p *pool) close() (err error) {
	for c := p.pop(); c != nil; c = p.pop() {
		err = errors.Join(err, c.close())
	}
	return err
}
