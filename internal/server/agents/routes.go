package agents

import (
	"github.com/calternal/calternal/internal/server/api"
)

// Area is the routes.
func Area() api.Area { return api.Area{Name: "agents", Help: "Agents, and what they may reach"} }
