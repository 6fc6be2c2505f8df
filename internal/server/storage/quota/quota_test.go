package quota_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/blob"
	"github.com/calternal/calternal/internal/server/storage/quota"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

const user = 1

// step makes one random change, and says whether it is of a kind that may need room.
func step(h *tree.Home, random *rand.Rand) (adds bool, err error) {
	content, err := h.Stage([]byte(strings.Repeat("x", 10*random.IntN(8))))
	if err != nil {
		return false, err
	}
	path := tree.Path(fmt.Sprintf("d%d/f%d", random.IntN(3), random.IntN(50)))
	items, err := h.Select(store.Cond("i.user = ?", user), 1000)
	if err != nil {
		return false, err
	}
	if len(items) < 4 {
		_, err = h.Create(path, content, time.Now())
		return true, err
	}
	item := items[random.IntN(len(items))]
	switch random.IntN(10) {
	case 0:
		_, err = h.Create(path, content, time.Now())
		return true, err
	case 1, 2, 3:
		_, err = h.Replace(item.ID, h.ETag(item), content, time.Now())
		return true, err
	case 4:
		_, err = h.Copy(item.ID, item.Path+"c")
		return true, err
	case 5:
		_, err = h.Move(item.ID, h.ETag(item), item.Path+"m")
	case 6:
		_, err = h.Revert(item, h.ETag(item), 1+random.Int64N(item.Revision))
	case 7:
		_, err = h.Restore(item.ID, "")
	default:
		if item.TrashedAt != nil {
			return false, h.Purge(item.ID, h.ETag(item))
		}
		_, err = h.Trash(item.ID, h.ETag(item))
	}
	return false, err
}

func TestUsageMatchesStoredBytesAndStaysWithinQuota(t *testing.T) {
	now := time.Now()
	data, err := store.Open(t.Context(), t.TempDir(), store.Options{Create: true, Now: func() time.Time { return now }, Seed: func(tx *store.Tx) error {
		_, err := auth.AddUser(tx, "owner", auth.Owner)
		return err
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer data.Close()
	files, random := tree.New(blob.New(data.Dir())), rand.New(rand.NewPCG(1, 2))
	var limit, before int64
	refused := 0
	for i := range 600 {
		if now = now.Add(24 * time.Hour); i%20 == 0 {
			limit = max(before+random.Int64N(300)-100, 100)
			err := errors.Join(files.Reclaim(t.Context(), data), data.Write(t.Context(), func(tx *store.Tx) error { return quota.Set(tx, user, &limit) }))
			if err != nil {
				t.Fatal(err)
			}
		}
		var adds bool
		err := data.Write(t.Context(), func(tx *store.Tx) (err error) {
			adds, err = step(files.Home(tx, tree.WholeHome(user)), random)
			return err
		})
		if _, deliberate := errors.AsType[*fault.Error](err); err != nil && !deliberate || fault.Is(err, fault.StorageFull) && !adds {
			t.Fatalf("step %d: %v", i, err)
		} else if fault.Is(err, fault.StorageFull) {
			refused++
		}
		err = data.Read(t.Context(), func(tx *store.Tx) error {
			kept, counting := store.Value[int64](tx, `SELECT coalesce(sum(size), 0) FROM
				(SELECT key, hash, size FROM items UNION SELECT item, hash, size FROM revisions)`)
			usage, err := quota.Of(tx, user)
			if usage.Used != kept || kept > max(before, limit) {
				t.Fatalf("step %d: the total went from %d to %d, with %d kept and a quota of %d", i, before, usage.Used, kept, limit)
			}
			before = kept
			return errors.Join(err, counting)
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if refused == 0 {
		t.Error("no step reached the quota")
	}
}
