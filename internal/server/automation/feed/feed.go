// Package feed pages through the changes of an automation token's collections.
//
// A reader who goes on from a cursor learns of everything that has changed
// since, or else gets an error that says the cursor is no longer good: never an
// empty page that looks current. A thing that changed several times comes once.
// Nothing tells of activity outside the collections.
package feed

import (
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/automation"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/grant"
	"github.com/calternal/calternal/internal/server/tree"
)

// The sizes of a page. The largest fits a reply even with the longest paths.
const (
	UsualPage   = 50
	LargestPage = 200
)

// Page is a page of a feed.
type Page[T any] struct {
	Items      []T     `json:"items"`
	NextCursor *string `json:"next_cursor" doc:"Null once you have caught up"`
	Position   string  `json:"position" doc:"The cursor to keep for next time, on the last page too"`
}

// Place is a moment of the change log, as one grant saw it.
type Place struct {
	Seq   int64  `json:"s"`
	Grant string `json:"g"`
}

// Now returns the present Place.
func Now(g grant.Grant) (Place, error) {
	_, last, err := g.Home.LogSpan()
	return Place{Seq: last, Grant: g.Fingerprint}, err
}

// Check returns the present Place if every change since p can still be told. It
// cannot once some are pruned, or a whole collection has moved, come or gone.
func (p Place) Check(g grant.Grant) (Place, error) {
	first, last, err := g.Home.LogSpan()
	if err == nil && (p.Seq < first || p.Seq > last || p.Grant != g.Fingerprint) {
		err = automation.Expired()
	}
	return Place{Seq: last, Grant: g.Fingerprint}, err
}

// Cursor returns the cursor at p of the feed that binding names.
func (p Place) Cursor(c *api.Call, binding string) (string, error) {
	return automation.Seal(c, binding, p)
}

// Anchor returns the cursor for the present moment.
func Anchor(c *api.Call, g grant.Grant, binding string) (string, error) {
	now, err := Now(g)
	if err != nil {
		return "", err
	}
	return now.Cursor(c, binding)
}

// Read returns the changes of the collections after cursor. show is given the
// latest change of each thing, and says what has become of it.
func Read[T any](c *api.Call, g grant.Grant, binding string, collections []string, cursor string, limit int,
	show func(tree.Logged) (T, error),
) (page Page[T], err error) {
	if cursor == "" {
		return page, fault.New(fault.Invalid, automation.CursorInvalid, "the cursor is empty").Hint("send the anchor of a listing")
	}
	from, err := automation.Unseal[Place](c, binding, cursor)
	if err != nil {
		return page, err
	}
	to, err := from.Check(g)
	if err != nil {
		return page, err
	}
	limit = automation.Clamp(limit, UsualPage, LargestPage)
	changes, err := g.Home.CollectionChanges(collections, from.Seq, limit+1)
	if err != nil {
		return page, err
	}
	more := len(changes) > limit
	if more {
		changes, to.Seq = changes[:limit], changes[limit-1].Seq
	}
	page.Items = make([]T, len(changes))
	for i, change := range changes {
		if page.Items[i], err = show(change); err != nil {
			return page, err
		}
	}
	if page.Position, err = to.Cursor(c, binding); more {
		page.NextCursor = new(page.Position)
	}
	return page, err
}
