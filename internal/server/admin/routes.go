package admin

import (
	"github.com/calternal/calternal/internal/server/api"
)

// Area is the routes.
func Area() api.Area { return api.Area{Name: "admin", Help: "Quotas, switches and backups, for administrators"} }
