package events

import "github.com/calternal/calternal/internal/server/tree"

func publish(home *tree.Home, e Event, live bool) error {
	return home.Log(tree.Change{Kind: Kind, ID: e.ID, Revision: e.Revision, Deleted: !live})
}
