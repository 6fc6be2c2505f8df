package store

import "context"

// EndWrites says that reads are likelier than writes from now on, so that a
// process with only the writer's connection need not open another for them.
func (s *Store) EndWrites(ctx context.Context) { s.readers.adopt(ctx, s.writer) }

// adopt gives p an idle connection of from's, if p has none. A new one would parse
// the whole schema again, which costs a short command more than its work. Nothing
// hands a connection to and fro, since each move discards its prepared plans.
func (p *pool) adopt(ctx context.Context, from *pool) {
	select {
	case p.places <- struct{}{}:
	default:
		return
	}
	if own := p.pop(); own != nil {
		p.give(own, true)
		return
	}
	spare := from.pop()
	if spare == nil {
		<-p.places
		return
	}
	// What the connection remembers of the data would not survive its own writes.
	c := &conn{Conn: spare.Conn, statements: spare.statements, hasFTS5: spare.hasFTS5, lax: spare.lax}
	_, err := c.ExecContext(ctx, "PRAGMA query_only=OFF; "+p.setup)
	p.give(c, err == nil)
}
