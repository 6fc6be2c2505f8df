package fulltext_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/service/fulltext"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// wantScrubbed checks that the removed text is in no snapshot, nor in the index after a scrub.
func wantScrubbed(t *testing.T, data *store.Store, commit func(func(*tree.Home)), round int) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "snapshot")
	must(os.WriteFile(file, nil, 0o600))
	must(data.Snapshot(t.Context(), file, func(*store.Tx) error { return nil }))
	if strings.Contains(string(get(os.ReadFile(file))), "zprivate") {
		t.Errorf("round %d: the snapshot holds the text", round)
	}

	must(data.ScrubIndex(t.Context()))
	commit(func(h *tree.Home) {
		if n := rowsContaining(h.Tx, "zprivate"); n > 0 {
			t.Errorf("round %d: %d rows still hold the text", round, n)
		}
		must(h.Tx.Exec("INSERT INTO search_index (search_index, rank) VALUES ('integrity-check', 1)"))
	})
}

// The index is large enough to take several steps, and the text sorts last in it.
func TestScrubAndSnapshotLeaveNoMarkedTerm(t *testing.T) {
	data, commit := newStore(t)
	for round := range int64(3) {
		for part := range int64(2) {
			var words strings.Builder
			for i := range 8000 {
				fmt.Fprintf(&words, "%x ", sha256.Sum256(fmt.Append(nil, round, part, i)))
			}
			commit(func(h *tree.Home) {
				must(fulltext.Put(h, fulltext.Doc{Kind: "task", Key: 2*round + part, ID: "kept", Text: words.String()}))
			})
		}
		commit(func(h *tree.Home) {
			must(fulltext.Put(h, fulltext.Doc{Kind: "event", Text: "zzprivate" + strings.Repeat(" pad", 5000)}))
		})
		commit(func(h *tree.Home) { must(fulltext.Delete(h, "event", 0)) })
		commit(func(h *tree.Home) {
			if rowsContaining(h.Tx, "zprivate") == 0 {
				t.Error("the text cannot be seen before the scrub")
			}
			want(t, searchAll(h, "zzprivate", fulltext.Search{}))
		})

		wantScrubbed(t, data, commit, int(round))
	}
}

// The scrub of a small text adds levels to the index, and a text larger than all the
// rest then draws every segment down to the lowest.
func TestEveryScrubOfASmallIndexLeavesNoMarkedTerm(t *testing.T) {
	data, commit := newStore(t)
	for round, size := range []int{0, 0, 2000, 0, 3000} {
		var words strings.Builder
		for i := range size {
			fmt.Fprintf(&words, "%x ", sha256.Sum256(fmt.Append(nil, round, i)))
		}
		commit(func(h *tree.Home) {
			must(fulltext.Put(h, fulltext.Doc{Kind: "task", Key: int64(round), ID: "kept", Text: strings.Repeat("kept ", 9000)}))
			must(fulltext.Put(h, fulltext.Doc{Kind: "event", Text: words.String() + "zzprivate" + strings.Repeat(" pad", 3000)}))
		})
		commit(func(h *tree.Home) { must(fulltext.Delete(h, "event", 0)) })

		wantScrubbed(t, data, commit, round)
		commit(func(h *tree.Home) {
			want(t, searchAll(h, "kept", fulltext.Search{}), slices.Repeat([]string{"kept"}, round+1)...)
		})
	}
}

// Another user's text makes the prefix too common to look up in the index.
func TestACommonPrefixFindsTheSameInTheSameOrder(t *testing.T) {
	newHome(t)(func(h *tree.Home) {
		write(h, "seed.txt", "")
		write(h, "Seeds.md", "garden")
		write(h, "Garden seat.md", "")
		for i := range 300 {
			texts := []string{"seed garden", "garden sea", "base garden", "garden, red seat", "season", "garden"}
			write(h, tree.Path(fmt.Sprintf("%d.md", i)), strings.Repeat(texts[i%len(texts)]+" ", 1+i%7))
		}
		before := map[string][]string{}
		for _, text := range []string{"se*", "garden se*", `"garden se"*`, "gar* se* s*"} {
			if before[text] = searchAll(h, text, fulltext.Search{}); len(before[text]) < 50 {
				t.Fatalf("%s found only %q", text, before[text])
			}
		}
		member := tree.WholeHome(get(auth.AddUser(h.Tx, "member", auth.Member)).Key)
		write(h.Home(h.Tx, member), "Many.md", strings.Repeat("several ", 40_000))
		for text, names := range before {
			want(t, searchAll(h, text, fulltext.Search{}), names...)
		}
	})
}
