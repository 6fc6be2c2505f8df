package uploads

import (
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// underWay is how long after its last bytes an upload still has its place on the disk.
// One that was abandoned must not keep others out for all its Lifetime.
const underWay = 15 * time.Minute

// requireRoom refuses more bytes than the disk can take once the other uploads that
// are under way have finished. id is the upload that the bytes are for, if it exists.
func requireRoom(c *api.Call, id string, bytes int64) error {
	promised, err := store.Value[int64](c.Tx, "SELECT coalesce(sum(length - received), 0) FROM uploads WHERE state = ? AND expires_at > ? AND id != ?",
		receiving, c.Tx.Now().Add(Lifetime-underWay), id)
	if err != nil {
		return err
	}
	return c.Backend().Store.RoomBeside(bytes, promised)
}
