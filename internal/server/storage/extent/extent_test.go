package extent_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/calternal/calternal/internal/format/delta"
	"github.com/calternal/calternal/internal/server/storage/extent"
)

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func readAll(t *testing.T, r io.Reader) []byte {
	t.Helper()
	data, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Each step checks that the layout is the content, and that the content restores what it has of each piece.
func TestManyEditsKeepFewPiecesAndCopyLittle(t *testing.T) {
	noise := rand.NewChaCha8([32]byte{})
	random := rand.New(noise)
	data := readAll(t, io.LimitReader(noise, 40_000))
	stored := map[string][]byte{"first": data}
	layout, written, wholes := extent.Whole(extent.Piece{Hash: "first", Size: int64(len(data))}), 0, 0
	for step := range 500 {
		next := slices.Concat(data, readAll(t, io.LimitReader(noise, 40)))
		if at := random.IntN(len(data)); step%10 == 0 {
			next = slices.Replace(next, at, at+random.IntN(20), data[:random.IntN(20)]...)
		}
		ops, err := extent.Match(section(data), section(next))
		if shared := extent.Shared(ops); err != nil || shared > int64(len(data)) || shared < int64(len(data))-4000 {
			t.Fatalf("step %d: %d of %d bytes are shared: %v", step, shared, len(data), err)
		}
		name := strconv.Itoa(step)
		edited, fresh, ok := layout.Edit(ops)
		if data = next; ok {
			layout, stored[name] = edited, readAll(t, delta.Literals(fresh, section(data)))
			layout.Pieces[len(layout.Pieces)-1].Hash = name
			written += len(stored[name])
		} else {
			layout, stored[name], wholes = extent.Whole(extent.Piece{Hash: name, Size: int64(len(data))}), data, wholes+1
		}
		var pieces []io.ReaderAt
		for i, piece := range layout.Pieces {
			pieces = append(pieces, section(stored[piece.Hash]))
			if !bytes.Equal(readAll(t, layout.Patch(i, section(data), pieces[i])), stored[piece.Hash]) {
				t.Fatalf("step %d: patching changed the piece %s", step, piece.Hash)
			}
		}
		if len(pieces) > extent.MaxPieces || !bytes.Equal(readAll(t, layout.Join(pieces...)), data) {
			t.Fatalf("step %d: the %d pieces are not the content", step, len(pieces))
		}
	}
	if written > 10*500*40 || wholes > 3 {
		t.Errorf("the edits wrote %d bytes, and the whole content %d times", written, wholes)
	}
}
