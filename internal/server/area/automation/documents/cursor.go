package documents

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/automation"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// feedBinding names no prefix: the feed covers the whole grant, so the anchor of
// any listing fits it.
const feedBinding = "document-changes"

// PageSize is the input that sizes a page.
type PageSize struct {
	Limit int `query:"limit" doc:"Most items in one page, up to 200; the default is 50"`
}

// size returns a page size that fits in a reply even with the longest paths.
func (p PageSize) size() int { return automation.Clamp(p.Limit, 50, 200) }

// logPosition is a position in the change log, with the fingerprint of the grant at that time.
type logPosition struct {
	Seq   int64  `json:"s"`
	Grant string `json:"g"`
}

// currentPosition returns the end of the log. If since is set, it fails unless every later
// change can still be reported. That is not so once some have been pruned, or after a
// whole collection has been moved, added or removed.
func currentPosition(home *tree.Home, since *logPosition) (logPosition, error) {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", home.Reach.FolderIDs, home.Reach.Folders))
	folders := hex.EncodeToString(sum[:16])
	first, last, err := home.LogSpan()
	if err == nil && since != nil && (since.Seq < first || since.Seq > last || since.Grant != folders) {
		err = automation.Expired()
	}
	return logPosition{Seq: last, Grant: folders}, err
}

// cursor returns the feed's cursor at m.
func (m logPosition) cursor(c *api.Call) (string, error) { return automation.Seal(c, feedBinding, m) }
