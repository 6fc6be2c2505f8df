package store_test

import (
	"testing"

	"github.com/calternal/calternal/internal/server/storage/store"
)

func TestAMovedConnectionGetsItsNewPoolsSettings(t *testing.T) {
	dir := t.TempDir()
	open(t, dir)
	s := open(t, dir)
	// This counts the rows that a connection has changed in its life.
	changes := func() (n int) {
		must(t, s.Read(t.Context(), func(tx *store.Tx) (err error) {
			n, err = store.Value[int](tx, "SELECT total_changes()")
			return err
		}))
		return n
	}
	for i, word := range []string{"one", "two"} {
		must(t, s.Write(t.Context(), func(tx *store.Tx) error {
			if on, err := store.Value[bool](tx, "SELECT foreign_keys AND synchronous = 2 FROM pragma_foreign_keys, pragma_synchronous"); !on {
				t.Errorf("the writer lacks its settings: %v", err)
			}
			return add(tx, word)
		}))
		s.EndWrites(t.Context())
		if got := changes(); got != i+1 {
			t.Errorf("the reader's connection has made %d changes, want %d", got, i+1)
		}
		if err := s.Read(t.Context(), func(tx *store.Tx) error { return add(tx, "smuggled") }); err == nil {
			t.Error("a Read wrote")
		}
	}
	wantWords(t, s, "one", "two")
}
