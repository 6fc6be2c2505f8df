package store

import (
	"errors"
	"path/filepath"
	"testing"
)

func TestRequireTakesNoLockAndAlwaysRuns(t *testing.T) {
	s, err := Open(t.Context(), filepath.Join(t.TempDir(), "home"), Options{Create: true, Seed: func(tx *Tx) error {
		return tx.Exec("CREATE TABLE allowed (n)")
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	write := func(statement string) error {
		return s.Write(t.Context(), func(tx *Tx) error { return tx.Exec(statement) })
	}
	revoked := errors.New("revoked")
	allowed := func(tx *Tx) error {
		_, err := Value[int](tx, "SELECT n FROM allowed")
		return OrElse(err, revoked)
	}
	for name, handle := range map[string]func(*Tx) error{
		"a statement":      func(tx *Tx) error { return tx.Exec("INSERT INTO allowed VALUES (2)") },
		"an ignored error": func(tx *Tx) error { _ = tx.Exec("INSERT INTO allowed VALUES (2)"); return nil },
		"no statement":     func(*Tx) error { return nil },
		"a peek": func(tx *Tx) error {
			if err := tx.Peek(func(tx *Tx) error { return tx.Exec("SELECT 1") }); !errors.Is(err, revoked) {
				t.Errorf("the peek gave %v", err)
			}
			return nil
		},
	} {
		err := errors.Join(write("INSERT INTO allowed VALUES (1)"), s.Write(t.Context(), func(tx *Tx) error {
			// This second write would never end if Require had taken the lock.
			if err := errors.Join(tx.Require(allowed), write("DELETE FROM allowed")); err != nil {
				t.Fatal(err)
			}
			return handle(tx)
		}))
		if !errors.Is(err, revoked) || !errors.Is(s.Read(t.Context(), allowed), revoked) {
			t.Errorf("%s gave %v, or was stored", name, err)
		}
	}
}
