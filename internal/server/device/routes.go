package device

import (
	"github.com/calternal/calternal/internal/server/api"
)

// Area is the routes.
func Area() api.Area { return api.Area{Name: "devices", Help: "Approving a sign-in from another device"} }
