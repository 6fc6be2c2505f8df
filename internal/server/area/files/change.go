package files

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/server/access/reach"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/jobs"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// FileDestination is where an item or its copy goes.
type FileDestination struct {
	To string `json:"to" minLength:"1" doc:"The whole new path, with the name" example:"Archive/Plan.md"`
}

// changeAtPath parses a path, runs a change that puts an item there, and replies with the
// item.
func changeAtPath(c *api.Call, text string, change func(tree.Path) (tree.Item, error)) (api.File, error) {
	path, err := tree.ParsePath(text)
	if err != nil {
		return api.File{}, err
	}
	return reply(c)(change(path))
}

func mkdir(c *api.Call, in *struct {
	Body struct {
		Path string `json:"path" minLength:"1" doc:"The folder's path" example:"Projects/Garden"`
	}
}) (api.File, error) {
	return changeAtPath(c, in.Body.Path, c.Home.Mkdir)
}

func move(c *api.Call, in *struct {
	Current
	Body FileDestination
}) (api.File, error) {
	return changeAtPath(c, in.Body.To, func(to tree.Path) (tree.Item, error) { return c.Home.Move(in.ID, in.ETag, to) })
}

func copyItem(c *api.Call, in *struct {
	ByID
	Body FileDestination
}) (api.File, error) {
	return changeAtPath(c, in.Body.To, func(to tree.Path) (tree.Item, error) { return c.Home.Copy(in.ID, to) })
}

func trash(c *api.Call, in *struct {
	Current
	Holds string `query:"holds" doc:"Only if the folder holds exactly this: the hexadecimal SHA-256 of the etags of all below it, sorted and joined"`
}) (api.File, error) {
	if in.Holds != "" {
		if err := checkContents(c, in.ID, in.Holds); err != nil {
			return api.File{}, err
		}
	}
	return reply(c)(c.Home.Trash(in.ID, in.ETag))
}

// checkContents checks a digest of everything below a folder. The folder's own etag
// cannot serve for this, since it does not cover the folder's contents.
func checkContents(c *api.Call, id, holds string) error {
	folder, err := c.Home.Get(id)
	if err != nil || folder.TrashedAt != nil {
		return err
	}
	below, err := c.Home.Select(tree.Below(c.Home.Live(), folder.Path), math.MaxInt32)
	if err != nil {
		return err
	}
	etags := make([]string, len(below))
	for i, item := range below {
		etags[i] = c.Home.ETag(item)
	}
	slices.Sort(etags)
	if fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(etags, "")))) != holds {
		return fault.New(fault.Stale, "stale_revision", "what %q holds has changed since it was listed", folder.Path).Hint("list it again")
	}
	return nil
}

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
	} else if err := reach.CheckRestore(c.Home, item); err != nil {
		return api.File{}, err
	}
	return changeAtPath(c, to, func(to tree.Path) (tree.Item, error) { return c.Home.Restore(in.ID, to) })
}

func purge(c *api.Call, in *Current) error {
	if err := c.Home.PreparePurge(in.ID); err != nil {
		return err
	}
	if err := c.Home.Purge(in.ID, in.ETag); err != nil {
		return err
	}
	return jobs.Enqueue(c.Tx, jobs.Maintenance, jobs.AfterPurge)
}

func restoreRevision(c *api.Call, in *struct {
	Current
	api.ByRevision
}) (api.File, error) {
	item, err := withHistory(c, in.ID)
	if err != nil {
		return api.File{}, err
	}
	return reply(c)(c.Home.Revert(item, in.ETag, in.Revision))
}
