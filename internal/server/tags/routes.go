package tags

import (
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/tagging"
	"github.com/calternal/calternal/internal/server/tree"
)

// Area is the routes.
func Area(owners ...tagging.Owner) api.Area {
	return api.Area{Name: "tags", Help: "Tags on Notes and Tasks"}
}

func Index(*tree.Home, tree.Item) error { return nil }
