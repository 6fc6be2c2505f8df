package notes

import (
	"github.com/calternal/calternal/internal/format/markdown"
	"github.com/calternal/calternal/internal/server/access/reach"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/notebook"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// pathForTitle is the path of the Note with this title in folder.
func pathForTitle(folder tree.Path, title string) (tree.Path, error) {
	name, err := markdown.FileName(title)
	if err != nil {
		return "", fault.Invalidf("%v", err)
	}
	return folder.Join(name)
}

func retitle(c *api.Call, in *struct {
	Current
	Body struct {
		Title string `json:"title" minLength:"1" doc:"The new title" example:"Plan"`
	}
}) (Note, error) {
	return relocate(c, in.Current, func(old tree.Path) (tree.Path, error) { return pathForTitle(old.Folder(), in.Body.Title) })
}

func move(c *api.Call, in *struct {
	Current
	Body struct {
		Folder   string `json:"folder,omitempty" doc:"The new folder, created if missing; / is the top" example:"Projects/Garden"`
		Notebook string `json:"notebook,omitempty" doc:"Or a notebook's ID"`
	}
}) (Note, error) {
	if in.Body.Folder == "" && in.Body.Notebook == "" {
		return Note{}, fault.Invalidf("no folder or notebook is named").Hint("give one; the folder / is the top")
	}
	folder, err := notebook.Folder(c.Home, in.Body.Notebook, in.Body.Folder)
	if err != nil {
		return Note{}, err
	}
	if err := writable(c, folder); err != nil {
		return Note{}, err
	}
	return relocate(c, in.Current, func(old tree.Path) (tree.Path, error) { return folder.Join(old.Name()) })
}

func relocate(c *api.Call, note Current, destination func(old tree.Path) (tree.Path, error)) (Note, error) {
	item, err := editable(c, note.ID)
	if err != nil {
		return Note{}, err
	}
	to, err := destination(item.Path)
	if err != nil {
		return Note{}, err
	}
	return changed(c)(c.Home.Move(note.ID, note.ETag, to))
}

func trash(c *api.Call, in *Current) (Note, error) {
	if _, err := editable(c, in.ID); err != nil {
		return Note{}, err
	}
	return changed(c)(c.Home.Trash(in.ID, in.ETag))
}

func restore(c *api.Call, in *struct {
	ByID
	Body *struct {
		Title string `json:"title,omitempty" minLength:"1" doc:"Restore it under this title"`
	}
}) (Note, error) {
	item, err := c.Home.Note(in.ID)
	if err != nil {
		return Note{}, err
	}
	if err := reach.CheckRestore(c.Home, item); err != nil {
		return Note{}, err
	}
	to := item.Path
	if in.Body != nil && in.Body.Title != "" {
		if to, err = pathForTitle(to.Folder(), in.Body.Title); err != nil {
			return Note{}, err
		}
	}
	return changed(c)(c.Home.Restore(in.ID, to))
}
