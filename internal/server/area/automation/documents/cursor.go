package documents

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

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
	folders := digest(fmt.Sprintf("%q %q", home.Reach.FolderIDs, home.Reach.Folders))
	first, last, err := home.LogSpan()
	now := logPosition{Seq: last, Grant: folders}
	if err != nil || since == nil {
		return now, err
	}
	if since.Grant != folders {
		folders, err = firstReleaseFingerprint(home)
	}
	if err == nil && (since.Seq < first || since.Seq > last || since.Grant != folders) {
		err = automation.Expired()
	}
	return now, err
}

// firstReleaseFingerprint returns the grant's fingerprint as the first release put it
// in cursors, so that a feed goes on after an upgrade. The text must not change.
func firstReleaseFingerprint(home *tree.Home) (string, error) {
	var folders []string
	for _, id := range home.Reach.FolderIDs {
		folder, err := home.Get(id)
		if err != nil {
			return "", err
		}
		folders = append(folders, fmt.Sprintf("grant.Folder{Key:%d, ID:%q, Path:%q}", folder.Key, id, folder.Path))
	}
	if folders == nil {
		return digest("[]grant.Folder(nil)"), nil
	}
	return digest("[]grant.Folder{" + strings.Join(folders, ", ") + "}"), nil
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// cursor returns the feed's cursor at m.
func (m logPosition) cursor(c *api.Call) (string, error) { return automation.Seal(c, feedBinding, m) }
