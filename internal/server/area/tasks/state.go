package tasks

import (
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/preferences"
	"github.com/calternal/calternal/internal/server/service/todo"
	"github.com/calternal/calternal/internal/server/storage/store"
)

func complete(c *api.Call, in *stateChange) (Task, error) {
	return in.apply(c, func(t *todo.Task) error {
		if t.TrashedAt != nil {
			return errInTrash(t)
		}
		loc, err := preferences.Zone(c.Home, "")
		if err != nil {
			return err
		}
		return todo.Complete(c.Home, t, loc)
	})
}

func reopen(c *api.Call, in *stateChange) (Task, error) {
	return in.apply(c, func(t *todo.Task) error {
		if t.TrashedAt != nil {
			return errInTrash(t)
		}
		return todo.Reopen(c.Home, t)
	})
}

func trash(c *api.Call, in *stateChange) (Task, error) {
	return in.apply(c, func(t *todo.Task) error {
		if t.TrashedAt != nil {
			return nil
		}
		t.TrashedAt = new(c.Tx.Now())
		return todo.Save(c.Home, t)
	})
}

func restore(c *api.Call, in *stateChange) (Task, error) {
	return in.apply(c, func(t *todo.Task) error {
		if t.TrashedAt == nil {
			return nil
		}
		t.TrashedAt = nil
		return todo.Save(c.Home, t)
	})
}

func purge(c *api.Call, in *stateChange) (Task, error) {
	return in.apply(c, func(t *todo.Task) error { return todo.Delete(c.Home, *t) })
}

func errInTrash(t *todo.Task) error {
	return fault.New(fault.Conflict, "in_trash", "%q is in the Trash", t.Title).
		Hint("restore it first, with 'calternal task restore %s'", t.ID)
}

// apply runs change on the Task that in names, and replies with the result.
func (in *stateChange) apply(c *api.Call, change func(*todo.Task) error) (Task, error) {
	t, err := todo.Get(c.Home, in.ID)
	if err == nil && in.ETag != "" {
		err = store.Match(t.Title, t.ETag(c.Tx), in.ETag)
	}
	if err == nil {
		err = change(&t)
	}
	if err != nil {
		return Task{}, err
	}
	return reply(c, &t, "")
}
