package reminders

import (
	"github.com/calternal/calternal/internal/server/api"
)

// Area is the routes.
func Area() api.Area {
	return api.Area{Name: "reminders", Help: "Reminders on Tasks, events and blocks of Notes"}
}
