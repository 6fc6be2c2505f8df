package store

import (
	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
	"github.com/ncruces/go-sqlite3/ext/fts5"
)

// UseIndex lets tx query search_index, and brings the index up to date with
// what tx has written.
func (tx *Tx) UseIndex() error {
	if err := tx.loadFTS5(); err != nil || tx.pool != tx.store.writer {
		return err
	}
	return tx.catchUp()
}

// loadFTS5 is put off until a connection needs it, which most never do.
func (tx *Tx) loadFTS5() error {
	c, err := tx.open()
	if err != nil || c.hasFTS5 {
		return err
	}
	err = c.Raw(func(raw any) error {
		return fts5.RegisterCustom(raw.(driver.Conn).Raw(), func(api *fts5.API) error {
			return api.CreateFunction("relevance", relevance)
		})
	})
	c.hasFTS5 = err == nil
	return tx.check(err)
}

// catchUp indexes a transaction's documents all at once. FTS5 writes a segment
// at every savepoint, so indexing each as it came would write one for each file
// of an upload.
func (tx *Tx) catchUp() error {
	type backlog struct {
		added        bool
		retiredBytes int64
	}
	due, err := One(tx, func(b *backlog) []any { return []any{&b.added, &b.retiredBytes} },
		`SELECT EXISTS (SELECT 1 FROM documents WHERE doc > (SELECT doc FROM indexed)),
			(SELECT coalesce(sum(octet_length(marks) + octet_length(body_terms)), 0) FROM retired)`)
	if err != nil || due == (backlog{}) {
		return err
	}
	if err := tx.loadFTS5(); err != nil {
		return err
	}
	if due.retiredBytes > 0 {
		if err := tx.dropRetired(due.retiredBytes); err != nil {
			return err
		}
	}
	return tx.execAll(`INSERT INTO search_index (rowid, title_terms, body_terms, marks)
		SELECT doc, title_terms, body_terms, marks FROM documents WHERE doc > (SELECT doc FROM indexed) ORDER BY doc`,
		"UPDATE indexed SET doc = max(doc, (SELECT coalesce(max(doc), 0) FROM documents))")
}

// dropRetired leaves none of the retired documents' terms in the index. Cutting
// each term out costs a seek, so past a share of the index it is quicker to mark
// them all as deleted and rewrite it once.
func (tx *Tx) dropRetired(size int64) error {
	const (
		alwaysCut = 8 << 10
		// Cutting out this many bytes of terms takes as long as rewriting a page.
		bytesPerPage = 6

		drop = `INSERT INTO search_index (search_index, rowid, title_terms, body_terms, marks)
			SELECT 'delete', doc, title_terms, body_terms, marks FROM retired ORDER BY doc`
		forget = "DELETE FROM retired"
	)
	if size > alwaysCut {
		pages, err := Value[int64](tx, "SELECT count(*) FROM search_index_data")
		if err != nil {
			return err
		}
		if size > pages*bytesPerPage {
			return tx.execAll("INSERT INTO search_index (search_index, rank) VALUES ('secure-delete', 0)", drop, forget,
				"INSERT INTO search_index (search_index) VALUES ('optimize')",
				"INSERT INTO search_index (search_index, rank) VALUES ('secure-delete', 1)")
		}
	}
	return tx.execAll(drop, forget)
}

func (tx *Tx) execAll(statements ...string) error {
	for _, statement := range statements {
		if err := tx.Exec(statement); err != nil {
			return err
		}
	}
	return nil
}

// relevance is the SQL function relevance(search_index, length). It is BM25
// without the figures of the whole index: the built-in bm25 visits every match
// to count them, and its scores shift with each write, which would break paging.
// Every phrase of a query is required, so how rare each is matters little.
func relevance(row fts5.Context, result sqlite3.Context, arg ...sqlite3.Value) {
	const (
		k1, b       = 1.2, 0.75
		usualLength = 1000 // bytes
		titleWeight = 4
		enough      = 64 // more occurrences add next to nothing

		titleColumn, bodyColumn = 0, 1
	)
	damping := k1 * (1 - b + b*arg[0].Float()/usualLength)
	var score float64
	for phrase := range row.PhraseCount() {
		places, err := row.PhraseIter(phrase)
		if err != nil {
			result.ResultError(err)
			return
		}
		var count float64
		for column := range places {
			switch column {
			case titleColumn:
				count += titleWeight
			case bodyColumn:
				count++
			}
			if count >= enough {
				break
			}
		}
		score += count / (count + damping)
	}
	result.ResultFloat(score)
}
