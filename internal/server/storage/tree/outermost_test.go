package tree_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/calternal/calternal/internal/server/storage/tree"
)

func TestOutermostCoversEachFolderOnceInPathOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 9))
	// These sort on both sides of a slash.
	names := []tree.Path{"a", "a b", "a.b", "a0", "b"}
	for range 500 {
		all := make([]tree.Path, random.IntN(8))
		for i := range all {
			for all[i] = names[random.IntN(len(names))]; random.IntN(2) == 0; {
				all[i] += "/" + names[random.IntN(len(names))]
			}
		}
		kept := tree.Outermost(all, func(path tree.Path) tree.Path { return path })
		for _, folder := range all {
			if holders := slices.DeleteFunc(slices.Clone(kept), func(k tree.Path) bool { return !folder.Within(k) }); len(holders) != 1 {
				t.Fatalf("%v gave %v, where %q lies in %v", all, kept, folder, holders)
			}
		}
		for i := 1; i < len(kept); i++ {
			if kept[i-1]+"/z.md" >= kept[i]+"/a.md" {
				t.Fatalf("%v is out of order", kept)
			}
		}
	}
}
