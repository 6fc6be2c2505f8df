package store

import "context"

// EndWrites says that reads are likelier than writes from now on, so that a
// process with only the writer's connection need not open another for them.
func (s *Store) EndWrites(ctx context.Context) { s.readers.adopt(ctx, s.writer) }

// adopt moves an idle connection from the other pool to p, if p has none. A new one
// would parse the whole schema again: without this, a short --local write takes over
// 10% more processor time. Each move discards the connection's prepared plans, so
// the writer's connection moves back only at EndWrites.
func (p *pool) adopt(ctx context.Context, from *pool) {
	select {
	case p.semaphore <- struct{}{}:
	default:
		return
	}
	if own := p.pop(); own != nil {
		p.release(own, true)
		return
	}
	spare := from.pop()
	if spare == nil {
		<-p.semaphore
		return
	}
	// The entry of Cached is left behind, since the connection's own writes would not invalidate it.
	c := &conn{Conn: spare.Conn, statements: spare.statements, hasFTS5: spare.hasFTS5, noSync: spare.noSync}
	_, err := c.ExecContext(ctx, "PRAGMA query_only=OFF; "+p.setup)
	p.release(c, err == nil)
}
