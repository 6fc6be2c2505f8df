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

// size is at most what fits a reply even with the longest paths.
func (p PageSize) size() int { return automation.Clamp(p.Limit, 50, 200) }

// moment is a place in the change log, as one grant saw it.
type moment struct {
	Seq   int64  `json:"s"`
	Grant string `json:"g"`
}

// present returns the present moment. Given an earlier one, it fails unless every
// change since can still be told, which it cannot once some are pruned, or a
// whole collection has moved, come or gone.
func present(home *tree.Home, since *moment) (moment, error) {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", home.Reach.FolderIDs, home.Reach.Folders))
	folders := hex.EncodeToString(sum[:16])
	first, last, err := home.LogSpan()
	if err == nil && since != nil && (since.Seq < first || since.Seq > last || since.Grant != folders) {
		err = automation.Expired()
	}
	return moment{Seq: last, Grant: folders}, err
}

// cursor returns the feed's cursor at m.
func (m moment) cursor(c *api.Call) (string, error) { return automation.Seal(c, feedBinding, m) }
