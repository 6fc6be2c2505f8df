package photos

import (
	"context"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/tree"
)

// Area is the routes.
func Area() api.Area {
	return api.Area{Name: "photos", Help: "Images and videos by capture time, and albums"}
}

func Index(*tree.Home, tree.Item) error { return nil }

func Prune(context.Context, *api.Backend) error { return nil }
