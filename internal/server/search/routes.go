package search

import (
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/tree"
)

// Area is the routes.
func Area() api.Area { return api.Area{Name: "search", Help: "Full-text search and saved searches"} }

func Index(*tree.Home, tree.Item) error { return nil }
