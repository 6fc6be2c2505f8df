package transfer

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/calternal/calternal/internal/registry"
)

const (
	// minHeld is the size up to which a file is cheaper to send than to ask about.
	minHeld = 4 << 10
	// maxQuestions is the server's limit on the hashes in one request.
	maxQuestions = 1000
)

// holdings is what the caller's Home has, of the sizes and hashes that were asked about.
type holdings struct {
	Sizes  []int64  `json:"sizes"`
	SHA256 []string `json:"sha256"`
	// answered is false if the server refused the question, as one that predates it does.
	answered bool
}

// findContent asks which content the Home holds. The server reads the content of each hash,
// and leaves out what is damaged. It fails only when the server cannot be reached.
func (c *Client) findContent(ctx context.Context, values registry.Values) (holdings, error) {
	found, err := Read[holdings](ctx, c, "find_content", values)
	if passing(err) || ctx.Err() != nil {
		return found, cmp.Or(ctx.Err(), err)
	}
	found.answered = err == nil
	return found, nil
}

// markHeld marks the items whose content the Home already has.
func (u *uploader) markHeld(ctx context.Context, items []Upload) error {
	var candidates []*Upload
	var bytes int64
	for i := range items {
		if item := &items[i]; item.Size > minHeld && !item.whole && !item.Heals {
			candidates, bytes = append(candidates, item), bytes+item.Size
		}
	}
	if u.InProcess || bytes <= minSaving || u.cannotAsk.Load() {
		return nil
	}
	// A file that cannot be read is left for its upload to report.
	candidates = slices.DeleteFunc(candidates, func(item *Upload) bool { return item.hash(ctx) != nil })
	if len(candidates) == 0 {
		return nil
	}
	var hashes []string
	for _, item := range candidates {
		hashes = append(hashes, item.SHA256)
	}
	found, err := u.findContent(ctx, registry.Values{"sha256": hashes})
	u.cannotAsk.Store(err == nil && !found.answered)
	for _, item := range candidates {
		item.held = slices.Contains(found.SHA256, item.SHA256)
	}
	return err
}

// mayBeHeld reports whether a file is worth hashing before it is sent. A large one is only
// if the Home has some content of its size, so a new file is still read just once.
func (u *uploader) mayBeHeld(ctx context.Context, item Upload) (bool, error) {
	if stem, err := u.uploadStem(item); err != nil || u.InProcess || item.Heals {
		return false, nil //nolint:nilerr // The upload reports it.
	} else if _, err := os.Stat(stem + recordSuffix); err == nil {
		return false, nil // An earlier run's upload must be finished or discarded.
	}
	if item.SHA256 != "" || item.Size <= maxPackedFile {
		return true, nil
	}
	found, err := u.findContent(ctx, registry.Values{"sizes": []int64{item.Size}})
	return len(found.Sizes) > 0, err
}

// sendAlone uploads a file that is too large for a pack, or that may travel as a delta.
func (u *uploader) sendAlone(ctx context.Context, item Upload) error {
	items := []Upload{item}
	ask, err := u.mayBeHeld(ctx, item)
	if ask {
		err = u.markHeld(ctx, items)
	}
	switch {
	case err != nil:
		return u.finishItem(ctx, item.outcome(err))
	case items[0].held:
		return u.sendPacks(ctx, items)
	}
	return u.sendLarge(ctx, items[0])
}
