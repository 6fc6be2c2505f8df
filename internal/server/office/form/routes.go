package form

import "github.com/calternal/calternal/internal/server/api"

// Area is the routes.
func Area() api.Area { return api.Area{Name: "form", Help: "Forms and their responses"} }
