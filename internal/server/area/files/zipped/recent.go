package zipped

import (
	"fmt"
	"sync/atomic"

	"github.com/calternal/calternal/internal/server/storage/tree"
)

// Recent remembers the last archive that was read in windows, so that the next
// window need not take its inventory again. The limits on windows bound its size.
type Recent struct{ last atomic.Pointer[cachedArchive] }

type cachedArchive struct {
	key     string
	archive *Archive
}

// Of is like the function Of, for a windowed archive. It reuses the last inventory
// only for the same paths and scope, and only while nothing in the Home has
// changed.
func (r *Recent) Of(home *tree.Home, paths []tree.Path) (*Archive, error) {
	_, change, err := home.LogSpan()
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("%d %#v %q", change, home.Reach, paths)
	if last := r.last.Load(); last != nil && last.key == key {
		return last.archive, nil
	}
	archive, err := Of(home, paths, true)
	if err == nil {
		r.last.Store(&cachedArchive{key, archive})
	}
	return archive, err
}
