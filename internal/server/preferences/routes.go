package preferences

import (
	"github.com/calternal/calternal/internal/server/api"
)

// Area is the routes.
func Area() api.Area {
	return api.Area{Name: "preferences", Help: "Your Home's time zone and other choices"}
}
