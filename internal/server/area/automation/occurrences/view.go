package occurrences

import (
	"slices"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/server/access/reach"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/automation"
	"github.com/calternal/calternal/internal/server/service/events"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// selection is a query with its relative dates resolved. Every cursor holds one, so
// "today" means the same on each page and in the feed.
type selection struct {
	Projection int `json:"v"`
	// From and To are Unix seconds.
	From        int64  `json:"f"`
	To          int64  `json:"t"`
	Zone        string `json:"z"`
	Done        bool   `json:"d"`
	Archived    bool   `json:"a"`
	Unscheduled bool   `json:"u"`
	// Collections counts those that the feed follows. A grant only ever shrinks,
	// by a calendar that is purged, whose tombstones then cannot be found.
	Collections int `json:"c"`
}

// view is a selection as one token sees it within one transaction.
type view struct {
	selection
	zone *time.Location
	home *tree.Home
	// collections includes calendars in the Trash, for their tombstones.
	collections []string
}

// open authorizes a selection anew. One from a cursor is refused if it can no
// longer be followed.
func open(c *api.Call, s selection, fromCursor bool) (v view, err error) {
	granted, err := reach.Collections(c.Tx, c.Caller.Token.ID)
	if err != nil {
		return v, err
	}
	for _, collection := range granted {
		switch collection.Kind {
		case reach.KindCalendar:
			v.collections = append(v.collections, collection.ID)
		case reach.KindTasks:
			v.collections = append(v.collections, string(reach.KindTasks))
		}
	}
	v.selection, v.home = s, c.Home
	if !fromCursor {
		v.Projection, v.Collections = projection, len(v.collections)
	} else if !v.stillValid() {
		return v, automation.Expired()
	}
	v.zone, err = dates.Zone(s.Zone)
	return v, err
}

func (v view) stillValid() bool {
	return v.Projection == projection && v.Collections == len(v.collections)
}

// interval returns the view as an events.Query, with no calendars set.
func (v view) interval(after *events.SortKey, limit int) events.Query {
	return events.Query{From: time.Unix(v.From, 0), To: time.Unix(v.To, 0), Viewer: v.zone, After: after, Limit: limit}
}

// calendars returns the keys of the granted calendars that pass the filter.
func (v view) calendars() ([]int64, error) {
	if v.Archived {
		return v.home.Reach.Calendars, nil
	}
	keys, err := events.Unarchived(v.home)
	return slices.DeleteFunc(keys, func(key int64) bool { return !slices.Contains(v.home.Reach.Calendars, key) }), err
}

func (v view) version(id string, revision int64) string { return v.home.Tx.ETag(id, revision) }
