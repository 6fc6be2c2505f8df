package passkeys

import (
	"github.com/calternal/calternal/internal/server/api"
)

// Area is the routes.
func Area() api.Area { return api.Area{Name: "passkeys", Help: "Passkeys, and signing in with them"} }
