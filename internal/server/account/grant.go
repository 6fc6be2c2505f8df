package account

import "github.com/calternal/calternal/internal/server/api"

// Grant is the route that tells an automation token what it may do.
func Grant() api.Area { return api.Area{Name: "automation"} }
