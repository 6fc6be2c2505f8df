package tree_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/blob"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// inHome runs fn in a transaction on a new user's empty Home.
func inHome(t *testing.T, fn func(*tree.Home)) {
	t.Helper()
	data := get(store.Open(t.Context(), t.TempDir(), store.Options{Create: true}))
	defer data.Close()
	err := data.Write(t.Context(), func(tx *store.Tx) error {
		user := get(auth.AddUser(tx, "owner", auth.Owner))
		fn(tree.New(blob.New(data.Dir())).Home(tx, tree.WholeHome(user.Key)))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func get[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(h *tree.Home, path tree.Path, text string) (tree.Item, error) {
	return h.Create(path, get(h.Stage([]byte(text))), h.Tx.Now())
}

func items(h *tree.Home, where store.Where) []tree.Item {
	return get(store.All(h.Tx, (*tree.Item).Fields, "SELECT "+tree.Columns+" FROM items i WHERE "+where.SQL+" ORDER BY i.key", where.Args...))
}

// After any sequence of changes the tree is well formed, no content is lost, and
// replaying the change log gives exactly the live items.
func TestRandomChangesKeepTheTreeAndItsLogInStep(t *testing.T) {
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		somePath := func() tree.Path {
			names := make([]string, 1+random.IntN(3))
			for i := range names {
				names[i] = []string{"a", "a b", "a.md", "a0", "é"}[random.IntN(5)]
			}
			return tree.Path(strings.Join(names, "/"))
		}
		inHome(t, func(h *tree.Home) {
			texts := map[string]string{}
			for step := range 250 {
				text, known := fmt.Sprint("step ", step), items(h, h.Visible())
				err := h.Tx.Savepoint(func() (err error) {
					var item tree.Item
					if len(known) > 0 {
						item = known[random.IntN(len(known))]
					}
					switch random.IntN(6) {
					case 0:
						if item, err = write(h, somePath(), text); err == nil {
							texts[item.ID] = text
						}
					case 1:
						if _, err = h.Replace(item.ID, h.ETag(item), get(h.Stage([]byte(text))), h.Tx.Now()); err == nil {
							texts[item.ID] = text
						}
					case 2:
						_, err = h.Move(item.ID, h.ETag(item), somePath())
					case 3:
						_, err = h.Trash(item.ID, h.ETag(item))
					case 4:
						_, err = h.Restore(item.ID, tree.Root)
					case 5:
						_, err = h.Restore(item.ID, somePath())
					}
					return err
				})
				if _, refused := errors.AsType[*fault.Error](err); err != nil && !refused {
					t.Fatalf("seed %d, step %d: %v", seed, step, err)
				}
			}
			for id, want := range texts {
				if got := string(get(h.Read(get(h.Get(id)), 100))); got != want {
					t.Errorf("seed %d: content %q, want %q", seed, got, want)
				}
			}
			checkTree(t, h)
		})
	}
}

func checkTree(t *testing.T, h *tree.Home) {
	t.Helper()
	live, replayed := map[string]tree.Change{}, map[string]tree.Change{}
	for _, item := range items(h, h.Live()) {
		live[item.ID] = tree.Change{Kind: string(item.Kind), Revision: item.Revision, NewPath: item.Path}
		if err := h.RequireFolder(item.Path.Folder()); err != nil {
			t.Errorf("%q: %v", item.Path, err)
		}
		if folder := get(store.Value[tree.Path](h.Tx, "SELECT folder FROM items WHERE key = ?", item.Key)); folder != item.Path.Folder() {
			t.Errorf("%q is filed under %q", item.Path, folder)
		}
	}
	log := get(store.All(h.Tx, func(c *tree.Change) []any {
		return []any{&c.Kind, &c.ID, &c.Revision, &c.OldPath, &c.NewPath, &c.Deleted}
	},
		"SELECT kind, id, revision, old_path, new_path, deleted FROM changes ORDER BY seq"))
	for _, change := range log {
		if before := replayed[change.ID].NewPath; before != change.OldPath {
			t.Errorf("%+v follows the path %q", change, before)
		}
		replayed[change.ID] = tree.Change{Kind: change.Kind, Revision: change.Revision, NewPath: change.NewPath}
		if change.Deleted {
			delete(replayed, change.ID)
		}
	}
	if diff := cmp.Diff(live, replayed); diff != "" {
		t.Errorf("the log differs from the tree:\n%s", diff)
	}
}

func TestRestoringAFolderLeavesWhatWasTrashedEarlier(t *testing.T) {
	inHome(t, func(h *tree.Home) {
		earlier, kept := get(write(h, "a/earlier", "1")), get(write(h, "a/b/kept", "2"))
		get(h.Trash(earlier.ID, h.ETag(earlier)))
		folder := get(h.Stat("a"))
		get(h.Trash(folder.ID, h.ETag(folder)))
		get(h.Restore(folder.ID, "z"))
		if got := get(h.Get(kept.ID)); got.Path != "z/b/kept" || got.TrashedAt != nil || get(h.Get(earlier.ID)).TrashedAt == nil {
			t.Errorf("after the restore: %+v", items(h, h.Visible()))
		}
	})
}

func TestPrefixHidesTheRestOfTheHome(t *testing.T) {
	inHome(t, func(whole *tree.Home) {
		inside, outside := get(write(whole, "work/plan", "1")), get(write(whole, "work.md", "2"))
		h := whole.Home(whole.Tx, tree.Only(whole.Reach.User, "work", "other"))
		if _, err := h.Get(outside.ID); !fault.Is(err, fault.NotFound) {
			t.Errorf("reading outside: %v", err)
		}
		if _, err := h.Move(inside.ID, h.ETag(inside), "work2/plan"); !fault.Is(err, fault.Forbidden) {
			t.Errorf("moving outside: %v", err)
		}
		if visible := items(h, h.Live()); len(visible) != 2 {
			t.Errorf("sees %+v", visible)
		}
	})
}
