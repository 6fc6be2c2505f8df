package notes

import (
	"github.com/calternal/calternal/internal/server/access/agentgrant"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// grantKind is what a notebook is called in an agent's grants.
const grantKind = "note"

// readable returns a Note that the caller may see. An agent sees nothing in the
// Trash, where a path may be that of an older notebook than its own.
func readable(c *api.Call, id string) (tree.Item, error) {
	item, err := c.Home.Note(id)
	if c.Caller.Agent != nil && (fault.Is(err, fault.NotFound) || item.TrashedAt != nil) {
		return tree.Item{}, fault.Missing("no Note has the ID %q", id)
	}
	return item, err
}

// editable returns a Note that the caller may change.
func editable(c *api.Call, id string) (tree.Item, error) {
	item, err := readable(c, id)
	if err != nil {
		return item, err
	}
	return item, writable(c, item.Path.Folder())
}

// writable refuses a folder whose Notes the caller may not change.
func writable(c *api.Call, folder tree.Path) error {
	if err := requireEditor(c, folder); err != nil {
		return err
	}
	return c.Home.RequireUnarchived(folder)
}

// requireEditor allows a person, and an agent that is an editor of the folder or
// of one above it. For an agent the folder must exist, since making it would
// bypass the check on creating notebooks.
func requireEditor(c *api.Call, folder tree.Path) error {
	if c.Caller.Agent == nil {
		return nil
	}
	if folder == tree.Root {
		return fault.Invalidf("an agent keeps Notes only in its notebooks").Hint("give the ID of one")
	}
	if err := c.Home.RequireFolder(folder); err != nil {
		return err
	}
	for ; folder != tree.Root && c.Home.Reach.Includes(folder); folder = folder.Folder() {
		item, err := c.Home.Stat(folder)
		if err == nil {
			err = agentgrant.Require(c.Home, grantKind, item.ID, agentgrant.Editor)
		}
		if !fault.Is(err, fault.NotFound) && !fault.Is(err, fault.Forbidden) {
			return err
		}
	}
	return fault.New(fault.Forbidden, "read_only", "the agent may only view this notebook").
		Hint("its owner can run 'calternal agent grant' with --role editor")
}

// peek runs fn on a snapshot, so that no lock is held while content is staged.
func peek(c *api.Call, fn func(*api.Call) error) error {
	return c.Home.Peek(func(home *tree.Home) error {
		snapshot := *c
		snapshot.Tx, snapshot.Home = home.Tx, home
		return fn(&snapshot)
	})
}
