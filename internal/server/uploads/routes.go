package uploads

import (
	"context"

	"github.com/calternal/calternal/internal/server/api"
)

// Area is the routes.
func Area() api.Area { return api.Area{Name: "uploads", Help: "Resumable uploads, by the tus protocol"} }

func Expire(context.Context, *api.Backend) error { return nil }
