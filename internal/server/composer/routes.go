package composer

import (
	"github.com/calternal/calternal/internal/server/api"
)

// Area is the routes.
func Area() api.Area {
	return api.Area{Name: "composer", Help: "One line of text to a Task or an event"}
}

func Tasks() api.Area { return api.Area{Name: "tasks"} }
