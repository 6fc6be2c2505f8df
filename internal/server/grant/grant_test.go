package grant

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/calternal/calternal/internal/server/tree"
)

func TestOutermostCoversEachFolderOnceInPathOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 9))
	// These sort on both sides of a slash.
	names := []tree.Path{"a", "a b", "a.b", "a0", "b"}
	for range 500 {
		all := make([]Folder, random.IntN(8))
		for i := range all {
			for all[i].Path = names[random.IntN(len(names))]; random.IntN(2) == 0; {
				all[i].Path += "/" + names[random.IntN(len(names))]
			}
		}
		kept := outermost(slices.Clone(all))
		for _, folder := range all {
			if holders := slices.DeleteFunc(slices.Clone(kept), func(k Folder) bool { return !folder.Path.Within(k.Path) }); len(holders) != 1 {
				t.Fatalf("%v gave %v, where %q lies in %v", all, kept, folder.Path, holders)
			}
		}
		for i := 1; i < len(kept); i++ {
			if kept[i-1].Path+"/z.md" >= kept[i].Path+"/a.md" {
				t.Fatalf("%v is out of order", kept)
			}
		}
	}
}
