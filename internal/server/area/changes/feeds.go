package changes

import (
	"time"

	"github.com/calternal/calternal/internal/server/api"
)

const (
	// batchSize bounds what a stream holds in memory.
	batchSize = 500
	// These are the least times between two reads of the log. A single commit is not delayed.
	changePace       = 10 * time.Millisecond
	invalidationPace = 250 * time.Millisecond
)

type streamInput struct {
	InFolder
	LastEventID string `header:"Last-Event-ID" doc:"The id of the last event that you received, or any cursor for this folder"`
}

// changes is the durable stream. A position event carries the cursor when no
// change does: at the start, and now and then once it has passed hidden changes.
func (s *streams) changes(x *api.Exchange, in *streamInput) error {
	cursor, sent := in.LastEventID, ""
	return s.serve(x, changePace, func(c *api.Call, mustSend bool) (events []event, more bool, err error) {
		v, err := in.view(c)
		if err != nil {
			return nil, false, err
		}
		page, err := v.page(c, cursor, v.last, batchSize)
		if err != nil {
			return nil, false, err
		}
		cursor = page.Position
		for _, change := range page.Items {
			events, sent = append(events, event{change.Cursor, "change", change}), change.Cursor
		}
		if mustSend && sent != cursor {
			events, sent = append(events, event{cursor, "position", ChangePosition{cursor}}), cursor
		}
		return events, page.NextCursor != nil, nil
	})
}

type invalidation struct {
	Kinds []string `json:"kinds"`
}

// invalidations sums up all that has changed since its last event in one.
func (s *streams) invalidations(x *api.Exchange, in *InFolder) error {
	var after int64
	var ready bool
	return s.serve(x, invalidationPace, func(c *api.Call, _ bool) ([]event, bool, error) {
		v, err := in.view(c)
		if err != nil {
			return nil, false, err
		}
		if !ready {
			ready, after = true, v.last
			return []event{{name: "ready", data: struct{}{}}}, false, nil
		}
		kinds, err := c.Home.ChangedKinds(v.folder, after)
		if after = v.last; len(kinds) == 0 {
			return nil, false, err
		}
		return []event{{name: "invalidate", data: invalidation{kinds}}}, false, err
	})
}
