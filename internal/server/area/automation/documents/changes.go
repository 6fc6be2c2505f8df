package documents

import (
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/automation"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// DocumentChange is the current state of a document that has changed.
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
	api.Page[DocumentChange]
	Position string `json:"position" doc:"The cursor to keep for next time, on the last page too"`
}

type changesInput struct {
	Cursor string `query:"cursor" required:"true" minLength:"1" doc:"A listing's anchor, or the position of the page before"`
	PageSize
}

func listChanges(c *api.Call, in *changesInput) (out DocumentChanges, err error) {
	from, err := automation.Unseal[logPosition](c, feedBinding, in.Cursor)
	if err != nil {
		return out, err
	}
	to, err := currentPosition(c.Home, &from)
	if err != nil {
		return out, err
	}
	limit := in.size()
	changes, err := c.Home.CollectionChanges(c.Home.Reach.FolderIDs, from.Seq, limit+1)
	if err != nil {
		return out, err
	}
	more := len(changes) > limit
	if more {
		changes, to.Seq = changes[:limit], changes[limit-1].Seq
	}
	out.Envelope, out.Items = automation.Stamp(c), make([]DocumentChange, len(changes))
	for i, change := range changes {
		if out.Items[i], err = showChange(c.Home, change); err != nil {
			return out, err
		}
	}
	if out.Position, err = to.cursor(c); more {
		out.NextCursor = new(out.Position)
	}
	return out, err
}

func showChange(home *tree.Home, change tree.Logged) (DocumentChange, error) {
	shown := DocumentChange{Type: "tombstone", DocumentID: change.ID, ChangedAt: change.At}
	item, err := automation.FindDocument(home, change.ID)
	switch {
	case fault.Is(err, fault.NotFound):
		// The token must not learn of changes made after the document left its grant.
		shown.Version = home.Tx.ETag(change.ID, change.Revision)
	case err != nil:
		return shown, err
	case item.TrashedAt != nil:
		shown.Version = home.ETag(item)
	default:
		shown.Type, shown.Version, shown.Path = "upsert", home.ETag(item), automation.Rooted(item.Path)
	}
	return shown, nil
}
