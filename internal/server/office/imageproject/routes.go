package imageproject

import "github.com/calternal/calternal/internal/server/api"

// Area is the routes.
func Area() api.Area { return api.Area{Name: "image-project", Help: "Layered image projects"} }
