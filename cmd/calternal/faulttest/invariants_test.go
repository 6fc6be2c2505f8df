//go:build linux

package faulttest

import (
	"github.com/calternal/calternal/internal/server/storage/blob"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// An invariant is a query for the rows that break it.
type invariant struct{ broken, query string }

func invariants() []invariant {
	const latest = `(SELECT id, revision, new_path, max(seq) FROM changes GROUP BY id)`
	return []invariant{
		{"the database is damaged", `SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check != 'ok'`},
		{"rows refer to nothing", `SELECT "table" FROM pragma_foreign_key_check`},
		{"content is missing", `SELECT path FROM (SELECT path, hash FROM items WHERE kind != 'folder' UNION ALL SELECT path, hash FROM revisions)
			WHERE hash NOT IN (SELECT hash FROM contents)`},
		{"items have no folder", `SELECT path FROM items WHERE folder != '' AND folder NOT IN (SELECT path FROM items WHERE kind = 'folder')`},
		{"files cannot be searched", `SELECT path FROM items WHERE kind != 'folder' AND key NOT IN (SELECT item FROM documents WHERE item NOT NULL)`},
		{"Tasks or events cannot be searched", `SELECT id FROM tasks UNION SELECT id FROM events EXCEPT SELECT id FROM documents`},
		{"the search index is behind", `SELECT id FROM documents WHERE doc > (SELECT doc FROM indexed) UNION ALL SELECT title_terms FROM retired`},
		{"Tasks are in no list", `SELECT id FROM tasks EXCEPT SELECT id FROM task_places WHERE tag = ''`},
		{"events are on no day", `SELECT id FROM events WHERE key NOT IN (SELECT event FROM event_spans)`},
		{"the change log has a gap", `SELECT 'before ' || seq FROM changes WHERE seq > 1 AND seq - 1 NOT IN (SELECT seq FROM changes)`},
		{"the change log is behind", `SELECT id FROM (SELECT id, revision, path FROM items UNION ALL SELECT id, revision, '' FROM tasks
			UNION ALL SELECT id, revision, '' FROM events EXCEPT SELECT id, revision, new_path FROM ` + latest + `)`},
		{"the change log is ahead", `SELECT id FROM changes WHERE kind IN ('folder', 'file', 'note', 'task', 'event')
			EXCEPT SELECT id FROM items EXCEPT SELECT id FROM tasks EXCEPT SELECT id FROM events EXCEPT SELECT id FROM changes WHERE deleted`},
		{"usage is miscounted", `SELECT 'as ' || used FROM (SELECT sum(used) AS used FROM usage) WHERE used !=
			(SELECT total(size + history) FROM items)
			+ (SELECT total(size + charged) FROM office_resources) + (SELECT total(size) FROM office_versions) + (SELECT total(reserved) FROM uploads)`},
	}
}

// checkInvariants checks what no reply shows: the database, its indexes, the change log,
// and every byte of content.
func (m machine) checkInvariants() {
	m.Helper()
	data, err := store.Open(m.Context(), m.Path("data"), store.Options{})
	check(m.T, err)
	defer func() { check(m.T, data.Close()) }()
	check(m.T, data.Read(m.Context(), func(tx *store.Tx) error {
		check(m.T, tx.UseIndex())
		for _, i := range invariants() {
			rows, err := store.All(tx, store.Column[string], i.query+" LIMIT 5")
			if err != nil || len(rows) > 0 {
				m.Errorf("%s: %q, %v", i.broken, rows, err)
			}
		}
		m.checkContents(tx)
		return nil
	}))
	check(m.T, data.Write(m.Context(), func(tx *store.Tx) error {
		check(m.T, tx.UseIndex())
		return tx.Exec("INSERT INTO search_index (search_index, rank) VALUES ('integrity-check', 1)")
	}))
}

func (m machine) checkContents(tx *store.Tx) {
	home := tree.New(blob.New(m.Path("data"))).Home(tx, tree.Reach{})
	contents, err := tree.Contents(tx, "", -1)
	check(m.T, err)
	for _, content := range contents {
		if data, err := home.Read(tree.Item{Content: content}, content.Size); err != nil || hash(data) != content.Hash {
			m.Errorf("the content %s is damaged: %v", content.Hash, err)
		}
	}
}
