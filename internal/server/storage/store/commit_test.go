package store_test

import (
	"errors"
	"testing"

	"github.com/calternal/calternal/internal/server/storage/store"
)

func TestOnlyAFailedCommitIsUncertain(t *testing.T) {
	s := open(t, t.TempDir())
	// A deferred constraint is checked by the commit itself.
	err := s.Write(t.Context(), func(tx *store.Tx) error {
		return errors.Join(add(tx, "lost"),
			tx.Exec("CREATE TABLE uses (word TEXT REFERENCES words (word) DEFERRABLE INITIALLY DEFERRED)"),
			tx.Exec("INSERT INTO uses VALUES ('missing')"))
	})
	if !errors.Is(err, store.ErrUncertain) {
		t.Errorf("a failed commit gave %v", err)
	}
	err = s.Write(t.Context(), func(tx *store.Tx) error { return errors.Join(add(tx, "twice"), add(tx, "twice")) })
	if err == nil || errors.Is(err, store.ErrUncertain) {
		t.Errorf("a failed statement gave %v", err)
	}
	must(t, s.Write(t.Context(), func(tx *store.Tx) error { return add(tx, "kept") }))
	wantWords(t, s, "kept")
}
