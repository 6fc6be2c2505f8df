package files

import (
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/jobs"
	"github.com/calternal/calternal/internal/server/store"
	"github.com/calternal/calternal/internal/server/tree"
)

// FileDestination is where an item or its copy goes.
type FileDestination struct {
	To string `json:"to" minLength:"1" doc:"The whole new path, with the name" example:"Archive/Plan.md"`
}

// place runs a change that puts an item at the canonical form of a path.
func place(c *api.Call, text string, change func(tree.Path) (tree.Item, error)) (api.File, error) {
	path, err := tree.ParsePath(text)
	if err != nil {
		return api.File{}, err
	}
	return shown(c)(change(path))
}

func mkdir(c *api.Call, in *struct {
	Body struct {
		Path string `json:"path" minLength:"1" doc:"The folder's path" example:"Projects/Garden"`
	}
}) (api.File, error) {
	return place(c, in.Body.Path, c.Home.Mkdir)
}

func move(c *api.Call, in *struct {
	Current
	Body FileDestination
}) (api.File, error) {
	return place(c, in.Body.To, func(to tree.Path) (tree.Item, error) { return c.Home.Move(in.ID, in.ETag, to) })
}

func duplicate(c *api.Call, in *struct {
	ByID
	Body FileDestination
}) (api.File, error) {
	return place(c, in.Body.To, func(to tree.Path) (tree.Item, error) { return c.Home.Copy(in.ID, to) })
}

func trash(c *api.Call, in *Current) (api.File, error) { return shown(c)(c.Home.Trash(in.ID, in.ETag)) }

func restore(c *api.Call, in *struct {
	Current
	Body *struct {
		To string `json:"to,omitempty" minLength:"1" doc:"The whole path to restore it to, if not its old one"`
	}
}) (api.File, error) {
	item, err := c.Home.Get(in.ID)
	if err != nil {
		return api.File{}, err
	}
	if err := store.Match(string(item.Path), c.Home.ETag(item), in.ETag); err != nil {
		return api.File{}, err
	}
	to := string(item.Path)
	if in.Body != nil && in.Body.To != "" {
		to = in.Body.To
	}
	return place(c, to, func(to tree.Path) (tree.Item, error) { return c.Home.Restore(in.ID, to) })
}

func purge(c *api.Call, in *Current) error {
	if err := c.Home.Purge(in.ID, in.ETag); err != nil {
		return err
	}
	return jobs.Enqueue(c.Tx, maintenanceJob, nil)
}

func restoreRevision(c *api.Call, in *struct {
	Current
	api.ByRevision
}) (api.File, error) {
	item, err := withHistory(c, in.ID)
	if err != nil {
		return api.File{}, err
	}
	return shown(c)(c.Home.Revert(item, in.ETag, in.Revision))
}
