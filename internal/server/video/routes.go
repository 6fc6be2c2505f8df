package video

import (
	"context"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/jobs"
)

// Area is the routes.
func Area() api.Area { return api.Area{Name: "photos", Help: ""} }

func Job(*api.Backend) jobs.Kind { return jobs.Kind{Name: "video"} }

func Prune(context.Context, *api.Backend) error { return nil }
