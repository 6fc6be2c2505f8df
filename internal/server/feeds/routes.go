package feeds

import (
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/jobs"
)

// Area is the routes.
func Area() api.Area { return api.Area{Name: "calendar", Help: ""} }

func Job(*api.Backend) jobs.Kind { return jobs.Kind{Name: "subscriptions"} }

func Admin() api.Area { return api.Area{Name: "system"} }
