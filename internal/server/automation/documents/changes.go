package documents

import (
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/automation"
	"github.com/calternal/calternal/internal/server/automation/document"
	"github.com/calternal/calternal/internal/server/automation/feed"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/grant"
	"github.com/calternal/calternal/internal/server/tree"
)

// feedName binds the feed's cursors. The feed covers the whole grant, so the
// anchor of a listing with any prefix fits it.
const feedName = "document-changes"

// DocumentChange is what has become of one document.
type DocumentChange struct {
	Type       string    `json:"type" enum:"upsert,tombstone" doc:"A tombstone is for one that was deleted, or has left the token's folders"`
	DocumentID string    `json:"documentId"`
	Version    string    `json:"version"`
	Path       string    `json:"path,omitempty" doc:"Only in an upsert"`
	ChangedAt  time.Time `json:"changedAt"`
}

// DocumentChanges is a page of the feed.
type DocumentChanges struct {
	automation.Envelope
	feed.Page[DocumentChange]
}

type changesInput struct {
	Cursor string `query:"cursor" required:"true" doc:"A listing's anchor, or the position of the page before"`
	PageSize
}

func listChanges(c *api.Call, in *changesInput) (out DocumentChanges, err error) {
	g, err := grant.Open(c)
	if err != nil {
		return out, err
	}
	out.Envelope = automation.Stamp(c)
	out.Page, err = feed.Read(c, g, feedName, document.Collections(g), in.Cursor, in.Limit,
		func(change tree.Logged) (DocumentChange, error) { return showChange(g, change) })
	return out, err
}

func showChange(g grant.Grant, change tree.Logged) (DocumentChange, error) {
	shown := DocumentChange{Type: "tombstone", DocumentID: change.ID, ChangedAt: change.At}
	item, err := document.Find(g, change.ID)
	switch {
	case fault.Is(err, fault.NotFound):
		// What it has been called or has held since it left is not the token's to know.
		shown.Version = g.Home.Tx.ETag(change.ID, change.Revision)
	case err != nil:
		return shown, err
	case item.TrashedAt != nil:
		shown.Version = g.Home.ETag(item)
	default:
		shown.Type, shown.Version, shown.Path = "upsert", g.Home.ETag(item), document.Rooted(item.Path)
	}
	return shown, nil
}
