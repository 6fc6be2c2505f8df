// Package notebook treats the folders of a Home as notebooks.
//
// A notebook's state belongs to its folder's ID, so it survives a move. Being
// archived, and an agent's grant, hold for all that is below it.
package notebook

import (
	"errors"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// Exports is the one folder of a Home that the server puts exports in.
const Exports tree.Path = "Exports"

// Notebook is a folder outside the Trash, with its state.
type Notebook struct {
	tree.Item
	// Default takes the Notes for which no place is named.
	Default  bool
	Archived bool
	Empty    bool
}

const selectNotebooks = "SELECT " + tree.Columns + `, coalesce(n.is_default, 0), coalesce(n.archived, 0),
	NOT EXISTS (SELECT 1 FROM items x WHERE x.user = i.user AND x.folder = i.path AND x.trashed_at IS NULL)
	FROM items i LEFT JOIN notebooks n ON n.item = i.key WHERE i.kind = 'folder' AND `

func fields(n *Notebook) []any { return append(n.Fields(), &n.Default, &n.Archived, &n.Empty) }

// Get returns the notebook with this ID.
func Get(home *tree.Home, id string) (Notebook, error) {
	where := home.Live().And("i.id = ?", id)
	n, err := store.One(home.Tx, fields, selectNotebooks+where.SQL, where.Args...)
	return n, store.OrElse(err, fault.Missing("no notebook has the ID %q", id).Hint("see 'calternal action notebooks list'"))
}

// List returns notebooks by path.
func List(home *tree.Home, after tree.Place, limit int) ([]Notebook, error) {
	where := tree.BelowAfter(home.Live(), tree.Root, after)
	return store.All(home.Tx, fields, selectNotebooks+where.SQL+" ORDER BY i.path, i.key LIMIT ?", where.With(limit)...)
}

// Folder returns the folder that a request names, by a notebook's ID or by a
// path. With neither it is the Root.
func Folder(home *tree.Home, id, path string) (tree.Path, error) {
	switch {
	case id == "":
		return tree.ParsePath(path)
	case path != "":
		return "", fault.Invalidf("both a notebook and a folder are named").Hint("leave out one of them")
	}
	n, err := Get(home, id)
	return n.Path, err
}

// Default returns the default notebook's folder, or the Root if there is none
// within the caller's reach.
func Default(home *tree.Home) (tree.Path, error) {
	where := home.Live().And("n.user = ? AND n.is_default", home.Reach.User)
	path, err := store.Value[tree.Path](home.Tx, "SELECT i.path FROM notebooks n CROSS JOIN items i ON i.key = n.item WHERE "+where.SQL, where.Args...)
	if errors.Is(err, store.ErrNoRows) {
		return tree.Root, nil
	}
	return path, err
}

// Save stores n's state. It refuses one in which the default notebook could
// take no Notes.
func Save(home *tree.Home, n Notebook) error {
	if n.Default {
		if err := home.Tx.Exec("UPDATE notebooks SET is_default = 0 WHERE user = ? AND is_default", home.Reach.User); err != nil {
			return err
		}
	}
	err := home.Tx.Exec("REPLACE INTO notebooks (item, user, is_default, archived) VALUES (?, ?, ?, ?)", n.Key, home.Reach.User, n.Default, n.Archived)
	if err != nil || !n.Default && !n.Archived {
		return err
	}
	folder, err := Default(home)
	if err != nil || !folder.Within(n.Path) {
		return err
	}
	if err = home.RequireUnarchived(folder); fault.Is(err, fault.Conflict) {
		return fault.New(fault.Conflict, "default_notebook", "the default notebook takes new Notes, so it cannot be archived or in an archived one").
			Hint("make another the default with 'calternal action notebooks set-default ID'")
	}
	return err
}
