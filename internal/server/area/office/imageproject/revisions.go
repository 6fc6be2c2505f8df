package imageproject

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/office"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

const keptRevisions = 100

// ImageRevision is one commit.
type ImageRevision struct {
	Revision  int64     `json:"revision"`
	Message   string    `json:"message"`
	CreatedAt time.Time `json:"createdAt"`
}

func (r *ImageRevision) fields() []any { return []any{&r.Revision, &r.Message, &r.CreatedAt} }

type imageCommit struct {
	ExpectedRevision int64         `json:"expectedRevision" minimum:"0" doc:"The revision that you last read" example:"0"`
	Document         ImageDocument `json:"document" doc:"Its width, height and layers"`
	Message          string        `json:"message,omitempty" maxLength:"500" doc:"What changed"`
}

func commit(c *api.Call, in *struct {
	office.ByID
	Body imageCommit
}) (ImageRevision, error) {
	next := ImageRevision{Revision: in.Body.ExpectedRevision + 1, Message: in.Body.Message, CreatedAt: c.Tx.Now()}
	_, err := projects().Edit(c, in.ID, 0, func(w *office.Whole[ImageHead]) error {
		if head := w.Content.Revision; head != in.Body.ExpectedRevision {
			return fault.New(fault.Stale, "stale_revision", "the image project is at revision %d, not %d", head, in.Body.ExpectedRevision).
				With("currentRevision", head).Hint("read it again, and make your change to what is there now")
		}
		assets, err := store.All(c.Tx, store.Column[string], "SELECT id FROM image_assets WHERE project = ?", w.Key)
		if err != nil {
			return err
		}
		if err := in.Body.Document.check(func(id string) bool { return slices.Contains(assets, id) }); err != nil {
			return err
		}
		w.Content = ImageHead{Revision: next.Revision, Document: in.Body.Document}
		return saveRevision(c.Tx, w.Resource, next, in.Body.Document)
	})
	return next, err
}

// saveRevision adds a revision to the history, and drops the oldest once the history is
// full.
func saveRevision(tx *store.Tx, r office.Resource, next ImageRevision, document ImageDocument) error {
	const returningSize = " RETURNING octet_length(document) + octet_length(message)"
	size, err := store.Value[int64](tx, "INSERT INTO image_revisions VALUES (?, ?, ?, ?, ?)"+returningSize,
		r.Key, next.Revision, next.Message, next.CreatedAt, store.JSON(&document))
	if err != nil {
		return err
	}
	freed, err := store.Value[int64](tx, "DELETE FROM image_revisions WHERE project = ? AND revision = ?"+returningSize, r.Key, next.Revision-keptRevisions)
	if err := store.OrElse(err, nil); err != nil {
		return err
	}
	return office.Charge(tx, r, size-freed)
}

func listRevisions(c *api.Call, in *office.Paged) (page api.Page[ImageRevision], err error) {
	r, err := projects().Find(c, in.ID)
	if err != nil {
		return page, err
	}
	return api.List(c, in.Paging, api.Keyset[ImageRevision, int64, ImageRevision]{
		Fetch: func(before int64, limit int) ([]ImageRevision, error) {
			return store.All(c.Tx, (*ImageRevision).fields, `SELECT revision, message, created_at FROM image_revisions
				WHERE project = ? AND revision < ? ORDER BY revision DESC LIMIT ?`, r.Key, cmp.Or(before, math.MaxInt64), limit)
		},
		Key:  func(r ImageRevision) int64 { return r.Revision },
		Item: api.Same[ImageRevision],
	})
}

type wholeImageRevision struct {
	ImageRevision
	Document ImageDocument `json:"document"`
}

func getRevision(c *api.Call, in *struct {
	office.ByID
	api.ByRevision
}) (w wholeImageRevision, err error) {
	r, err := projects().Find(c, in.ID)
	if err != nil {
		return w, err
	}
	w, err = store.One(c.Tx, func(w *wholeImageRevision) []any { return append(w.fields(), store.JSON(&w.Document)) },
		"SELECT revision, message, created_at, document FROM image_revisions WHERE project = ? AND revision = ?", r.Key, in.Revision)
	return w, store.OrElse(err, fault.Missing("the image project has no revision %d", in.Revision).
		Hint("'calternal action image-project list-revisions' lists those that are kept"))
}
