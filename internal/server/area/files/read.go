package files

import (
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// reply returns a function that converts an item and an error into a reply with an
// ETag.
func reply(c *api.Call) func(tree.Item, error) (api.File, error) {
	return func(item tree.Item, err error) (api.File, error) {
		if err != nil {
			return api.File{}, err
		}
		file := c.File(item)
		c.Header.Set("ETag", file.ETag)
		return file, nil
	}
}

func stat(c *api.Call, in *api.ByPath) (api.File, error) { return reply(c)(in.Stat(c.Home)) }

func get(c *api.Call, in *ByID) (api.File, error) { return reply(c)(c.Home.Get(in.ID)) }

func list(c *api.Call, in *struct {
	Folder    string `query:"folder" doc:"The top of your Home if left out"`
	Recursive bool   `query:"recursive" doc:"Also list what its folders hold, at any depth"`
	Damaged   bool   `query:"damaged" doc:"Only the files whose stored copies failed their last check"`
	api.Paging
}) (page api.Page[api.File], err error) {
	folder, err := tree.ParsePath(in.Folder)
	if err != nil {
		return page, err
	}
	// A mistyped folder must not read as an empty one.
	if err := c.Home.RequireFolder(folder); err != nil {
		return page, err
	}
	where := c.Home.Live()
	if in.Damaged {
		where = where.And(tree.IsDamaged)
	}
	if in.Recursive {
		return listBelow(c, in.Paging, where, folder)
	}
	return listBelow(c, in.Paging, where.And("i.folder = ?", folder), tree.Root)
}

func listTrash(c *api.Call, in *struct {
	Folder    string `query:"folder" doc:"Only what was in this folder or below it"`
	Path      string `query:"path" doc:"Only what had exactly this path, even if it went with its folder"`
	Recursive bool   `query:"recursive" doc:"Also list what went to the Trash with a folder"`
	api.Paging
}) (page api.Page[api.File], err error) {
	folder, err := tree.ParsePath(in.Folder)
	if err != nil {
		return page, err
	}
	if in.Path == "" && folder == tree.Root && !in.Recursive {
		// Only this condition has an index that skips the items trashed along with a
		// folder.
		return listBelow(c, in.Paging, c.Home.Visible().And("i.trashed_with = i.key"), folder)
	}
	where := c.Home.Visible().And("i.trashed_at IS NOT NULL")
	if in.Path == "" {
		if !in.Recursive {
			where = where.And("i.trashed_with = i.key OR i.folder = ?", folder)
		}
		return listBelow(c, in.Paging, where, folder)
	}
	if in.Folder != "" {
		return page, fault.Invalidf("give either folder or path")
	}
	path, err := tree.ParsePath(in.Path)
	if err != nil {
		return page, err
	}
	// With a range on the path as well, SQLite would scan the rest of the Trash.
	return listAfter(c, in.Paging, func(after tree.Place) store.Where { return where.And("i.path = ? AND i.key > ?", path, after.Key) })
}

func listBelow(c *api.Call, paging api.Paging, where store.Where, folder tree.Path) (api.Page[api.File], error) {
	return listAfter(c, paging, func(after tree.Place) store.Where { return tree.BelowAfter(where, folder, after) })
}

func listAfter(c *api.Call, paging api.Paging, rest func(after tree.Place) store.Where) (api.Page[api.File], error) {
	return api.List(c, paging, api.Keyset[tree.Item, tree.Place, api.File]{
		Fetch: func(after tree.Place, limit int) ([]tree.Item, error) { return c.Home.Select(rest(after), limit) },
		Key:   func(item tree.Item) tree.Place { return item.Place() },
		Item:  c.File,
	})
}

// withHistory returns the file with this ID. A folder has no content, and so no history.
func withHistory(c *api.Call, id string) (tree.Item, error) {
	item, err := c.Home.Get(id)
	if err == nil && item.Kind == tree.Folder {
		err = fault.New(fault.Conflict, "is_folder", "%q is a folder, and only files have revisions", item.Path)
	}
	return item, err
}

func listRevisions(c *api.Call, in *struct {
	ByID
	api.Paging
}) (page api.Page[api.Revision], err error) {
	item, err := withHistory(c, in.ID)
	if err != nil {
		return page, err
	}
	return api.History(c, item, in.Paging)
}
