package store_test

import (
	"testing"

	"github.com/calternal/calternal/internal/server/storage/store"
)

func TestAnyCommitInvalidatesTheCache(t *testing.T) {
	dir := t.TempDir()
	s, other := open(t, dir), open(t, dir)
	reads := 0
	count := func(word string, want, wantReads int) func(*store.Tx) error {
		return func(tx *store.Tx) error {
			got, err := store.Cached(tx, word, func() (int, error) {
				reads++
				return store.Value[int](tx, "SELECT count(*) FROM words WHERE word >= ?", word)
			})
			if got != want || reads != wantReads {
				t.Errorf("%d words from %q after %d reads, want %d after %d", got, word, reads, want, wantReads)
			}
			return err
		}
	}
	ctx := t.Context()
	must(t, s.Read(ctx, count("a", 0, 1)))
	must(t, s.Read(ctx, count("a", 0, 1)))
	must(t, s.Write(ctx, func(tx *store.Tx) error { return add(tx, "a") }))
	must(t, s.Read(ctx, count("a", 1, 2)))
	must(t, other.GroupCommit(ctx, func(tx *store.Tx) error { return add(tx, "b") }))
	must(t, s.Read(ctx, count("a", 2, 3)))
	must(t, s.Read(ctx, count("b", 1, 4)))
	must(t, s.Write(ctx, func(tx *store.Tx) error {
		must(t, count("b", 1, 5)(tx))
		must(t, add(tx, "c"))
		return count("b", 2, 6)(tx)
	}))
}
