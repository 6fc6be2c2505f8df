package transfer

import (
	"context"
	"errors"
	"slices"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

// maxCheckedBytes is about how much content the server is asked to check in one request.
const maxCheckedBytes = 256 << 20

var errStoredDamaged = errors.New("is damaged on the server")

// Damaged returns the failure of a download whose content the server knows to be damaged.
func Damaged(path string) error {
	return failure.New(failure.Failed, "%q %w, so it was not fetched", path, errStoredDamaged).
		WithHint("put or sync a good copy of it, which heals it, or have the server's owner repair it from a backup with 'calternal check'")
}

// isDamage reports whether the server's copy is at fault, so that trying again is useless.
func isDamage(err error) bool {
	return errors.Is(err, errStoredDamaged) || RefusalCode(err) == "content_damaged"
}

// refuseDamaged fails for a file that is listed as damaged, unless the server now finds it
// intact. That costs one small request, where a download would run up to the damage.
func (c *Client) refuseDamaged(ctx context.Context, file File) error {
	if !file.Damaged {
		return nil
	}
	found, err := c.findContent(ctx, registry.Values{"sha256": []string{file.SHA256}})
	if err == nil && len(found.SHA256) == 0 {
		return Damaged(file.Path)
	}
	return err
}

// NotIntact returns those of the hashes whose content the Home has no good copy of, in a
// file, a revision or the Trash. The server reads each to find out. One that predates the
// question gives none.
func (c *Client) NotIntact(ctx context.Context, hashes []string) (map[string]bool, error) {
	lacking := map[string]bool{}
	for batch := range slices.Chunk(hashes, maxQuestions) {
		found, err := Read[holdings](ctx, c, "find_content", registry.Values{"sha256": batch})
		if RefusalCode(err) == "route_not_found" {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		for _, hash := range batch {
			if !slices.Contains(found.SHA256, hash) {
				lacking[hash] = true
			}
		}
	}
	return lacking, nil
}

// same notes a file that has the hash of the server's. It is unchanged only once the
// server has checked its own copy, which is done in batches.
func (p *putPlanner) same(ctx context.Context, item Upload) error {
	p.unchecked, p.uncheckedBytes = append(p.unchecked, item), p.uncheckedBytes+item.Size
	if len(p.unchecked) < maxQuestions && p.uncheckedBytes < maxCheckedBytes {
		return nil
	}
	return p.checkSame(ctx)
}

// checkSame reports the files that are unchanged, and sends those that heal a damaged copy.
func (p *putPlanner) checkSame(ctx context.Context) error {
	items := p.unchecked
	if p.unchecked, p.uncheckedBytes = nil, 0; len(items) == 0 {
		return nil
	}
	var hashes []string
	for _, item := range items {
		hashes = append(hashes, item.SHA256)
	}
	found, err := p.findContent(ctx, registry.Values{"sha256": hashes})
	if err != nil {
		return err
	}
	for _, item := range items {
		if item.Heals = found.answered && !slices.Contains(found.SHA256, item.SHA256); !item.Heals {
			p.dropStaleState(item)
			p.Observer.Done(Outcome{Local: item.Local, Remote: item.Remote, Status: Unchanged, Size: item.Size})
		} else if err := p.send(item); err != nil {
			return err
		}
	}
	return nil
}

// checkHeals refuses to heal with any other content than the server's file should have.
func (item Upload) checkHeals(sha256 string) error {
	if item.Heals && sha256 != item.Base.SHA256 {
		return fileChanging()
	}
	return nil
}
