package slide

import "github.com/calternal/calternal/internal/server/api"

// Area is the routes.
func Area() api.Area { return api.Area{Name: "slide", Help: "Decks of slides"} }
