package changes

import (
	"context"

	"github.com/calternal/calternal/internal/server/api"
)

// Area is the routes.
func Area() api.Area { return api.Area{Name: "changes", Help: "What has changed in your Home"} }

func Prune(context.Context, *api.Backend) error { return nil }
