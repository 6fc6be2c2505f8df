package reach

import (
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// CheckRestore refuses to return a trashed item to its old path if that would
// put it within the reach of an agent, an automation token or a public link
// whose folder has only taken the name of the item's own. It does not apply when
// the user names the destination.
func CheckRestore(home *tree.Home, item tree.Item) error {
	folders, err := home.ReplacedParents(item)
	if err != nil {
		return err
	}
	for _, folder := range folders {
		shared, err := store.Value[bool](home.Tx, `SELECT EXISTS (SELECT 1 FROM agent_access WHERE kind = 'note' AND resource = ?1)
			OR EXISTS (SELECT 1 FROM grants WHERE folder = ?2) OR EXISTS (SELECT 1 FROM links WHERE item = ?2 AND expires_at > ?3)`,
			folder.ID, folder.Key, home.Tx.Now())
		if err != nil {
			return err
		}
		if shared {
			return fault.New(fault.Conflict, "folder_replaced", "%q is no longer the folder that %q was in, and an agent, a token or a link can read it", folder.Path, item.Path.Name()).
				With("path", folder.Path).Hint("say where it should go, with 'calternal restore' and --to PATH")
		}
	}
	return nil
}
