package tree_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/blob"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

func TestAPartThatRottedWhileItWaitedReplacesNoGoodCopy(t *testing.T) {
	s := newShelf(t, 1)
	data := s.noise(3 * blob.BlockSize)
	good := s.put("good", data)
	for id, pause := range map[string]int{"early": 100, "late": 2 * blob.BlockSize, "complete": len(data)} {
		part, file := s.tree.Parts().Get(id), filepath.Join(s.data.Dir(), "uploads", id)
		s.ok(os.MkdirAll(filepath.Dir(file), 0o700))
		send := func(from, to int) {
			w, err := part.Extend(blob.InfoOf(data[:from]))
			s.ok(err)
			_, err = w.Write(data[from:to])
			s.ok(errors.Join(err, w.Close()))
		}
		send(0, pause)
		s.flip(file, 50)
		s.ok(os.Chtimes(file, time.Time{}, time.Now().Add(-time.Hour)))
		if pause < len(data) {
			send(pause, len(data))
		}
		err := s.view(func(h *tree.Home) error {
			_, err := h.StagePart(tree.Item{}, part, blob.InfoOf(data))
			return err
		})
		if !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("staging the %s part gave %v", id, err)
		}
		s.want(good, data)
	}
}

func TestAPieceThatCameBackAsALayoutIsNotBuiltOn(t *testing.T) {
	s := newShelf(t, 1)
	data := s.noise(30_000)
	base := s.put("base", data[:20_000])
	var staged tree.Content
	s.ok(s.view(func(h *tree.Home) (err error) { staged, err = h.StageRevision(base, data); return err }))
	s.put("base", []byte("other"))
	s.write(func(h *tree.Home) error { _, err := h.DropHistory(tree.Root, s.now.Add(time.Hour)); return err })
	s.reclaim()
	s.put("again", data[:10_000])
	s.put("again", data[:20_000])
	err := s.data.Write(s.Context(), func(tx *store.Tx) error {
		_, err := s.tree.Home(tx, tree.WholeHome(1)).Create("late", staged, s.now)
		return err
	})
	if !fault.Is(err, fault.Unavailable) {
		t.Errorf("storing content that cannot be read gave %v", err)
	}
}
