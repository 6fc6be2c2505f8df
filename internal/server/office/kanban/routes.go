package kanban

import "github.com/calternal/calternal/internal/server/api"

// Area is the routes.
func Area() api.Area { return api.Area{Name: "kanban", Help: "Boards, columns and cards"} }
