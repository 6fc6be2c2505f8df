package zipped

import (
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/storage/memory"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// Reserve waits for the memory to hold the whole inventory of paths for as long as a
// client takes to read their ZIP. It must come before Of, outside any transaction.
func Reserve(x *api.Exchange, paths []tree.Path) (release func(), err error) {
	const (
		perEntry = 256
		// One ZIP may take hours, so it is never given all the buffers.
		least, most = 1 << 20, 24 << 20
	)
	var size int64
	err = x.Snapshot(func(c *api.Call) error {
		for _, path := range outermost(paths) {
			below := tree.Below(c.Home.Live(), path)
			entries, err := store.Value[int64](c.Tx, "SELECT count(*) FROM items i WHERE "+below.SQL, below.Args...)
			if err != nil {
				return err
			}
			size += perEntry * entries
		}
		return nil
	})
	if err != nil || size < least {
		return func() {}, err
	}
	return memory.Buffer(x.Request.Context(), min(size, most))
}
