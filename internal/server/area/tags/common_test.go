package tags_test

import (
	"testing"

	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

func TestACommonTagFiltersAsARareOneDoes(t *testing.T) {
	s := servertest.Start(t)
	note(s, "One", "#work/a")
	note(s, "Plain", "#home")
	note(s, "Two", "#work")
	trash(s, uri(note(s, "Gone", "#work")))
	trash(s, task(s, "Dropped", "work"))

	data, err := store.Open(t.Context(), s.Dir, store.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer data.Close()
	// These stand for the Notes of another user.
	err = data.Write(t.Context(), func(tx *store.Tx) error {
		return tx.Exec(`WITH RECURSIVE n (key) AS (SELECT 1000 UNION ALL SELECT key + 1 FROM n LIMIT 6000)
			INSERT INTO tags (kind, tag, key, user, own) SELECT 'note', 'work', key, 99, 1 FROM n`)
	})
	if err != nil {
		t.Fatal(err)
	}
	s.Get("/api/v1/notes?tag=work").Has("items.#.title", `["One","Two"]`)
	s.Get(tags).Has("items.#.tag", `["home","work","work/a"]`).Has("items.#.notes", "[1,2,1]").Has("items.#.tasks", "[0,0,0]")
}
