package notes

import (
	"strings"
	"time"

	"github.com/calternal/calternal/internal/server/access/agentgrant"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/notebook"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// Notebook is a folder, as a place for Notes.
type Notebook struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Path      tree.Path `json:"path"`
	Default   bool      `json:"default" doc:"It takes the Notes for which no place is named"`
	Archived  bool      `json:"archived" doc:"The Notes in it and below it cannot be changed"`
	Empty     bool      `json:"empty" doc:"It holds no Note, file or folder"`
	CreatedAt time.Time `json:"created_at"`
}

func showNotebook(n notebook.Notebook) Notebook {
	return Notebook{ID: n.ID, Name: n.Path.Name(), Path: n.Path, Default: n.Default, Archived: n.Archived, Empty: n.Empty, CreatedAt: n.CreatedAt}
}

// ByNotebook is the input that names a notebook.
type ByNotebook struct {
	ID string `path:"id" doc:"The notebook's ID, which is its folder's" example:"f7c2kq4xw5hrb3zm"`
}

// editable returns a notebook whose name and state the caller may change.
func (in ByNotebook) editable(c *api.Call) (notebook.Notebook, error) {
	n, err := notebook.Get(c.Home, in.ID)
	if err != nil {
		return n, err
	}
	if err := requireEditor(c, n.Path); err != nil {
		return n, err
	}
	return n, c.Home.RequireUnarchived(n.Path.Folder())
}

// NotebookName is what a notebook's folder is called.
type NotebookName struct {
	Name string `json:"name" minLength:"1" maxLength:"255" doc:"The folder's name" example:"Journal"`
}

func (n NotebookName) pathIn(c *api.Call, parent tree.Path) (tree.Path, error) {
	if strings.Contains(n.Name, "/") || strings.TrimSpace(n.Name) == "" {
		return "", fault.Invalidf("a notebook's name cannot be blank or hold a /")
	}
	path, err := parent.Join(n.Name)
	// The agent's grant would then reach whatever anyone exports as Markdown.
	if path == notebook.Exports && c.Caller.Agent != nil {
		return "", fault.New(fault.Conflict, "name_taken", "the name %q is kept for exports", path).Hint("choose another name")
	}
	return path, err
}

// namingHome returns the Home in which to create or rename a notebook. An agent's grant follows
// the folder, so its new path need not be within the agent's reach yet.
func namingHome(c *api.Call) *tree.Home {
	if c.Caller.Agent == nil {
		return c.Home
	}
	return c.Home.Home(c.Tx, tree.WholeHome(c.Caller.User.Key))
}

func createNotebook(c *api.Call, in *struct{ Body NotebookName }) (Notebook, error) {
	path, err := in.Body.pathIn(c, tree.Root)
	if err != nil {
		return Notebook{}, err
	}
	// Mkdir would return a folder that is there, and its creator gets a grant.
	home := namingHome(c)
	if _, err := home.Stat(path); err == nil {
		return Notebook{}, fault.New(fault.Conflict, "name_taken", "%q already exists", path).Hint("choose another name")
	} else if !fault.Is(err, fault.NotFound) {
		return Notebook{}, err
	}
	folder, err := home.Mkdir(path)
	if err != nil {
		return Notebook{}, err
	}
	return showNotebook(notebook.Notebook{Item: folder, Empty: true}), agentgrant.Created(c.Home, grantKind, folder.ID)
}

func getNotebook(c *api.Call, in *ByNotebook) (Notebook, error) {
	n, err := notebook.Get(c.Home, in.ID)
	return showNotebook(n), err
}

func listNotebooks(c *api.Call, in *api.Paging) (api.Page[Notebook], error) {
	return api.List(c, *in, api.Keyset[notebook.Notebook, tree.Place, Notebook]{
		Fetch: func(after tree.Place, limit int) ([]notebook.Notebook, error) {
			return notebook.List(c.Home, after, limit)
		},
		Key:  func(n notebook.Notebook) tree.Place { return n.Place() },
		Item: showNotebook,
	})
}

func renameNotebook(c *api.Call, in *struct {
	ByNotebook
	Body NotebookName
}) (Notebook, error) {
	n, err := in.editable(c)
	if err != nil {
		return Notebook{}, err
	}
	if err := c.Home.RequireUnarchived(n.Path); err != nil {
		return Notebook{}, err
	}
	to, err := in.Body.pathIn(c, n.Path.Folder())
	if err != nil {
		return Notebook{}, err
	}
	n.Item, err = namingHome(c).Move(n.ID, c.Home.ETag(n.Item), to)
	return showNotebook(n), err
}

func (in ByNotebook) changeState(c *api.Call, change func(*notebook.Notebook)) (Notebook, error) {
	n, err := in.editable(c)
	if err != nil {
		return Notebook{}, err
	}
	change(&n)
	return showNotebook(n), notebook.Save(c.Home, n)
}

func archiveNotebook(c *api.Call, in *ByNotebook) (Notebook, error) {
	return in.changeState(c, func(n *notebook.Notebook) { n.Archived = true })
}

func unarchiveNotebook(c *api.Call, in *ByNotebook) (Notebook, error) {
	return in.changeState(c, func(n *notebook.Notebook) { n.Archived = false })
}

func setDefaultNotebook(c *api.Call, in *struct {
	ByNotebook
	Unset bool `query:"unset" doc:"Stop it being the default instead"`
}) (Notebook, error) {
	return in.changeState(c, func(n *notebook.Notebook) { n.Default = !in.Unset })
}

func trashNotebook(c *api.Call, in *ByNotebook) (Notebook, error) {
	n, err := in.editable(c)
	switch {
	case err != nil:
	case n.Default:
		err = fault.New(fault.Conflict, "default_notebook", "%q is the default notebook", n.Path).Hint("make another the default first")
	case !n.Archived:
		err = fault.New(fault.Conflict, "notebook_not_archived", "the notebook %q is not archived", n.Path).Hint("archive it first")
	case !n.Empty:
		err = fault.New(fault.Conflict, "notebook_not_empty", "the notebook %q is not empty", n.Path).Hint("unarchive it, and move or trash what it holds")
	default:
		_, err = c.Home.Trash(n.ID, c.Home.ETag(n.Item))
	}
	return showNotebook(n), err
}
