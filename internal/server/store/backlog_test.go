package store

import (
	"errors"
	"path/filepath"
	"sync/atomic"
	"testing"
)

func TestDeferredRecordsOutlastAFailureAndAreStoredByClose(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "home")
	s, err := Open(t.Context(), dir, Options{Create: true, Seed: func(tx *Tx) error { return tx.Exec("CREATE TABLE jotted (n)") }})
	if err != nil {
		t.Fatal(err)
	}
	var broken atomic.Bool
	var stored atomic.Int32
	refusal := errors.New("refused")
	record := Deferred{Stored: func() { stored.Add(1) }, Write: func(tx *Tx) error {
		if err := tx.Exec("INSERT INTO jotted VALUES (1)"); err != nil || !broken.Load() {
			return err
		}
		return refusal
	}}
	broken.Store(true)
	if first, flush, second := s.Defer(t.Context(), record), s.Flush(t.Context()), s.Defer(t.Context(), record); first != nil ||
		!errors.Is(flush, refusal) || !errors.Is(second, refusal) {
		t.Fatalf("while records could not be stored: %v, %v, %v", first, flush, second)
	}
	broken.Store(false)
	err = errors.Join(s.Defer(t.Context(), record), s.Flush(t.Context()), s.Write(t.Context(), func(tx *Tx) error {
		const full = 2
		level, err := Value[int](tx, "SELECT synchronous FROM pragma_synchronous")
		if level != full {
			t.Errorf("a Write after a flush has synchronous=%d", level)
		}
		return err
	}), s.Defer(t.Context(), record), s.Close())
	if err != nil {
		t.Fatal(err)
	}

	if s, err = Open(t.Context(), dir, Options{}); err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	var rows int
	err = s.Read(t.Context(), func(tx *Tx) (err error) {
		rows, err = Value[int](tx, "SELECT count(*) FROM jotted")
		return err
	})
	if err != nil || rows != 3 || stored.Load() != 3 {
		t.Errorf("%d rows, %d reported as stored: %v", rows, stored.Load(), err)
	}
}
