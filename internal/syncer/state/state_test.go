package state

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/calternal/calternal/internal/disk/stamp"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/syncer/plan"
	"github.com/calternal/calternal/internal/syncer/scan"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatal(diff)
	}
}

func refused(t *testing.T, err error, code failure.Code, text string) {
	t.Helper()
	if err == nil || failure.From(err).Code != code || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %s with %q", err, code, text)
	}
}

func open(t testing.TB, dir string) *Journal {
	t.Helper()
	j, err := Open(dir, "p")
	must(t, err)
	t.Cleanup(func() { _ = j.Close() })
	return j
}

func newPair(t testing.TB) (string, *Journal) {
	dir := t.TempDir()
	must(t, Create(dir, Pair{Name: "p"}, Origin{}))
	return dir, open(t, dir)
}

func load(t *testing.T, dir string) Snapshot {
	t.Helper()
	s, err := Load(dir, "p")
	must(t, err)
	return s
}

func read(t testing.TB, path string) []byte {
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func putFiles(t testing.TB, j *Journal, from, to int) {
	var b Batch
	for i := from; i < to; i++ {
		b.Base.Put(plan.Synced{Path: fmt.Sprintf("f%06d", i), Hash: fmt.Sprintf("%064d", i)})
	}
	must(t, j.Commit(&b))
}

// vary returns a sorted table with some rows added, replaced and removed.
func vary[T Row](random *rand.Rand, table []T, row func(path string) T) (varied []T) {
	rows := map[string]T{}
	for _, r := range table {
		rows[pathOf(&r)] = r
	}
	for range random.IntN(6) {
		path := fmt.Sprint(random.IntN(30))
		if rows[path] = row(path); random.IntN(3) == 0 {
			delete(rows, path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(rows)) {
		varied = append(varied, rows[path])
	}
	return varied
}

func TestRandomBatchesAreRemembered(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	text := func() string { return []string{"", "a", "b", "\xff"}[random.IntN(4)] }
	remote := func(path string) plan.Remote {
		return plan.Remote{Path: path, ID: text(), Folder: random.IntN(2) == 0, Size: random.Int64N(3), Hash: text(), ETag: text()}
	}
	dir, j := newPair(t)
	var want Snapshot
	for range 150 {
		before, next := j.Snapshot(), Snapshot{
			Origin: Origin{text(), text(), text()},
			Base:   vary(random, want.Base, func(path string) plan.Synced { return remote(path).Synced() }),
			Remote: vary(random, want.Remote, remote),
			Known: vary(random, want.Known, func(path string) scan.Known {
				return scan.Known{Path: path, Hash: text(), Stamp: stamp.Stamp{Size: 1, Modified: -random.Int64(), Changed: random.Int64(), Inode: random.Uint64()}}
			}),
		}
		must(t, j.Commit(&Batch{&next.Origin, Diff(want.Base, next.Base), Diff(want.Remote, next.Remote), Diff(want.Known, next.Known)}))
		switch random.IntN(20) {
		case 0:
			j.compactBeyond(0)
		case 1:
			must(t, j.Close())
			j = open(t, dir)
		}
		same(t, j.Snapshot(), next)
		same(t, load(t, dir), next)
		same(t, before, want)
		want = next
	}
}

func TestACrashLeavesWholeBatches(t *testing.T) {
	dir, j := newPair(t)
	putFiles(t, j, 0, 2)
	whole := j.at.end
	putFiles(t, j, 2, 4)
	must(t, j.Close())
	data := read(t, j.path)
	for cut := int(whole); cut < len(data); cut++ {
		for _, rest := range [][]byte{nil, make([]byte, len(data))} {
			if torn := slices.Concat(data[:cut], rest); !bytes.HasPrefix(torn, data) {
				s, at, err := parseJournal("", bytes.NewReader(torn), int64(len(torn)))
				if err != nil || len(s.Base) != 2 || at.end != whole {
					t.Fatalf("cut at %d: %d rows, %v, %v", cut, len(s.Base), at, err)
				}
			}
		}
	}
	must(t, os.WriteFile(j.path, data[:len(data)-9], 0o600))
	putFiles(t, open(t, dir), 7, 8)
	same(t, len(load(t, dir).Base), 3)
}

func TestDamageAndNewerVersionsAreRefused(t *testing.T) {
	dir, j := newPair(t)
	putFiles(t, j, 0, 2)
	putFiles(t, j, 2, 4)
	must(t, j.Close())
	data := read(t, j.path)
	for offset, want := range map[int64]string{0: "damaged", 17: "newer", 23: "damaged", headerSize + frameHeader: "damaged", j.at.snapshot + 20: "damaged"} {
		bad := slices.Clone(data)
		bad[offset] ^= 0x40
		must(t, os.WriteFile(j.path, bad, 0o600))
		_, err := Open(dir, "p")
		refused(t, err, failure.Failed, want)
	}
	path := filepath.Join(folder(dir, "p"), pairFile)
	must(t, os.WriteFile(path, []byte(`{"version":2}`), 0o600))
	refused(t, Remove(dir, "p"), failure.Failed, "newer")
	must(t, os.WriteFile(path, []byte(`{`), 0o600))
	must(t, Remove(dir, "p"))
}

func TestAFewChangesAreOnlyAppended(t *testing.T) {
	dir, j := newPair(t)
	putFiles(t, j, 0, 8000)
	must(t, j.Close())
	before := read(t, j.path)
	j = open(t, dir)
	same(t, j.at.snapshot, int64(len(before)))
	must(t, j.Commit(&Batch{Origin: &Origin{}}))
	same(t, j.at.end, int64(len(before)))
	putFiles(t, j, 7995, 8005)
	must(t, j.Close())
	if after := read(t, j.path); !bytes.HasPrefix(after, before) || len(after) > len(before)+1000 {
		t.Errorf("%d bytes became %d", len(before), len(after))
	}
	same(t, len(load(t, dir).Base), 8005)
}

func TestOneWriterAndAnyReaders(t *testing.T) {
	dir, j := newPair(t)
	_, err := Open(dir, "p")
	refused(t, err, failure.Conflict, "already syncing")
	refused(t, Remove(dir, "p"), failure.Conflict, "already syncing")
	must(t, SaveStatus(j, "guarded"))
	var status string
	must(t, ReadStatus(dir, "p", &status))
	same(t, status, "guarded")
	same(t, Running(dir, "p"), true)
	must(t, j.Close())
	same(t, Running(dir, "p"), false)
	if err := j.Commit(&Batch{Origin: &Origin{Cursor: "late"}}); !errors.Is(err, os.ErrClosed) {
		t.Errorf("a commit without the lock: %v", err)
	}
}

func TestPairs(t *testing.T) {
	dir, j := newPair(t)
	putFiles(t, j, 0, 1)
	must(t, j.Close())
	other := Pair{Name: "p-2", ID: NewID(), Local: "/notes", Remote: "Notes"}
	must(t, Create(dir, other, Origin{}))
	pairs, err := Pairs(dir)
	must(t, err)
	same(t, pairs, []Pair{{Name: "p"}, other})
	refused(t, Create(dir, other, Origin{}), failure.Conflict, "already a pair")
	for _, name := range []string{"", "..", "a/b", `a\b`, "-a", "a b", strings.Repeat("a", 65)} {
		refused(t, Create(dir, Pair{Name: name}, Origin{}), failure.Usage, "cannot name")
	}
	must(t, filepath.Walk(filepath.Join(dir, "sync"), func(path string, info os.FileInfo, err error) error {
		if err == nil && runtime.GOOS != "windows" && info.Mode()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
	// A removal that was cut short leaves nothing to a new pair of that name.
	must(t, os.Remove(filepath.Join(folder(dir, "p"), pairFile)))
	refused(t, Remove(dir, "p"), failure.NotFound, "no pair")
	must(t, Create(dir, Pair{Name: "p"}, Origin{Server: "s"}))
	same(t, load(t, dir), Snapshot{Origin: Origin{Server: "s"}})
}

func FuzzRecordsGiveSortedTables(f *testing.F) {
	b := Batch{Origin: &Origin{Cursor: "c"}}
	b.Base.Put(plan.Synced{Path: "a", Hash: "h"})
	b.Base.Drop("b")
	b.Known.Put(scan.Known{Path: "a", Hash: "h"})
	f.Add(string(encodeBatch(&b)))
	f.Fuzz(func(t *testing.T, frame string) {
		var s Snapshot
		var later Batch
		decode(frame, &s, &later)
		s.apply(&later, false)
		for i := 1; i < len(s.Base); i++ {
			if s.Base[i-1].Path >= s.Base[i].Path {
				t.Fatalf("out of order: %v", s.Base)
			}
		}
	})
}
