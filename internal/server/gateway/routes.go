package gateway

import (
	"github.com/calternal/calternal/internal/server/api"
)

// Area is the routes.
func Area() api.Area { return api.Area{Name: "gateway", Help: "The Action gateway for agent runtimes"} }
