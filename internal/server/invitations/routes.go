package invitations

import (
	"github.com/calternal/calternal/internal/server/api"
)

// Area is the routes.
func Area() api.Area { return api.Area{Name: "invitations", Help: "One-time links that add a user"} }
