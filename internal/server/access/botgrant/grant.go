// Package botgrant binds an automation token to folders, calendars and the Tasks.
//
// A collection is held by its identity, never by its name: it stays granted when
// it is renamed or moved, and another that takes its name is not. It is out of
// reach while it is in the Trash. Nothing adds to a grant once it is made.
package botgrant

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// Folder is a granted folder, where it is now.
type Folder struct {
	Key  int64
	ID   string
	Path tree.Path
}

// Grant is what a token reaches within one transaction.
type Grant struct {
	// Folders are in the order of the paths below them. None lies in another.
	Folders []Folder
	// Calendars are keys, in order. They may be archived.
	Calendars []int64
	Tasks     bool
	// Home is the user's, scoped to Folders. It reaches no item if there are none.
	// Its scope goes by path, so in the Trash it also sees what an earlier folder
	// of the same name held.
	Home *tree.Home
	// Fingerprint changes with Folders: when one is moved, trashed, restored or
	// purged. It is for binding the cursors of documents.
	Fingerprint string
}

// Open reads the caller's grant in the call's transaction. Any credential but
// an automation token has an empty one.
func Open(c *api.Call) (Grant, error) {
	collections, err := Collections(c.Tx, c.Caller.Token.ID)
	if err != nil {
		return Grant{}, err
	}
	var g Grant
	for _, collection := range collections {
		switch {
		case collection.InTrash:
		case collection.Kind == KindFolder:
			g.Folders = append(g.Folders, Folder{Key: collection.key, ID: collection.ID, Path: tree.Path(collection.Name[1:])})
		case collection.Kind == KindCalendar:
			g.Calendars = append(g.Calendars, collection.key)
		case collection.Kind == KindTasks:
			g.Tasks = true
		}
	}
	slices.Sort(g.Calendars)
	g.Folders = tree.Outermost(g.Folders, func(f Folder) tree.Path { return f.Path })
	scope := tree.Scope{User: c.Caller.User.Key}
	for _, folder := range g.Folders {
		scope.Prefixes = append(scope.Prefixes, folder.Path)
	}
	if scope.Whole() {
		scope.Prefixes = []tree.Path{tree.Nowhere}
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", g.Folders))
	g.Home, g.Fingerprint = c.Home.Home(c.Tx, scope), hex.EncodeToString(sum[:16])
	return g, nil
}
