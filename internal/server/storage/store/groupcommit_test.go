package store

import (
	"errors"
	"path/filepath"
	"sync"
	"testing"
)

func TestGroupCommitIsVisibleWhenItReturns(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "home")
	var opened [2]*Store
	for i := range opened {
		s, err := Open(t.Context(), dir, Options{Create: true, Seed: func(tx *Tx) error { return tx.Exec("CREATE TABLE records (n)") }})
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		opened[i] = s
	}
	s, other := opened[0], opened[1]
	var callers sync.WaitGroup
	for n := range 64 {
		callers.Go(func() {
			refused := s.GroupCommit(t.Context(), func(tx *Tx) error {
				if n%16 == 0 {
					return errors.New("refused")
				}
				return tx.Exec("INSERT INTO records VALUES (?)", n)
			})
			var rows int
			err := other.Read(t.Context(), func(tx *Tx) (err error) {
				rows, err = Value[int](tx, "SELECT count(*) FROM records WHERE n = ?", n)
				return err
			})
			if err != nil || rows > 1 || (rows == 1) != (refused == nil) {
				t.Errorf("record %d gave %v, and has %d rows: %v", n, refused, rows, err)
			}
		})
	}
	callers.Wait()

	err := s.Write(t.Context(), func(tx *Tx) error {
		const full = 2
		level, err := Value[int](tx, "SELECT synchronous FROM pragma_synchronous")
		if level != full {
			t.Errorf("a Write after a GroupCommit has synchronous=%d", level)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
