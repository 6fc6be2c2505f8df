package store

import (
	"crypto/sha256"
	"fmt"

	"github.com/calternal/calternal/internal/server/fault"
)

// ETag is the quoted entity tag of one revision of a resource. It fits no other
// resource, and no other epoch, where the same number may mean other content.
// identity is the resource's ID and whatever else the tag should cover.
func (tx *Tx) ETag(identity string, revision int64) string {
	sum := sha256.Sum256([]byte(tx.Epoch() + identity))
	return fmt.Sprintf(`"%d-%x"`, revision, sum[:5])
}

// Match refuses a write to the resource called name unless it was made against
// the current revision. There is no wildcard: nothing can force a write through.
func Match(name, current, given string) error {
	if given == current {
		return nil
	}
	if given == "*" {
		return fault.New(fault.Stale, "stale_revision", "If-Match takes no wildcard").Hint("read %q, and send its etag", name)
	}
	return fault.New(fault.Stale, "stale_revision", "%q has changed since that revision was read", name).
		With("current_etag", current).Hint("read it again, and make your change to what is there now")
}
