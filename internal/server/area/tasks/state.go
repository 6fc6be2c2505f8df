package tasks

import (
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

func complete(c *api.Call, in *stateChange) (Task, error) { return setState(c, in, (*row).done, true) }
func reopen(c *api.Call, in *stateChange) (Task, error)   { return setState(c, in, (*row).done, false) }
func trash(c *api.Call, in *stateChange) (Task, error)    { return setState(c, in, (*row).trashed, true) }
func restore(c *api.Call, in *stateChange) (Task, error) {
	return setState(c, in, (*row).trashed, false)
}

func (r *row) trashed() (**time.Time, error) { return &r.trashedAt, nil }

func (r *row) done() (**time.Time, error) {
	if r.trashedAt != nil {
		return nil, r.errInTrash()
	}
	return &r.doneAt, nil
}

func (r *row) errInTrash() error {
	return fault.New(fault.Conflict, "in_trash", "%q is in the Trash", r.title).
		Hint("restore it first, with 'calternal action tasks restore %s --confirm'", r.id)
}

// setState sets or clears the timestamp of a state, such as done. If the Task is
// already in that state, nothing changes.
func setState(c *api.Call, in *stateChange, state func(*row) (**time.Time, error), on bool) (Task, error) {
	r, err := find(c.Home, in.ID)
	if err != nil {
		return Task{}, err
	}
	since, err := state(&r)
	if err == nil && in.ETag != "" {
		err = store.Match(r.title, r.etag(c.Tx), in.ETag)
	}
	if err != nil {
		return Task{}, err
	}
	if on != (*since != nil) {
		if *since = nil; on {
			*since = new(c.Tx.Now())
		}
		if err := r.save(c.Home); err != nil {
			return Task{}, err
		}
	}
	return reply(c, r, "")
}
