package workflow

import "github.com/calternal/calternal/internal/server/api"

// Area is the routes.
func Area() api.Area { return api.Area{Name: "workflow", Help: "Workflows of actions, and their runs"} }
