package tasks

import (
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/tagging"
)

// Area is the routes.
func Area() api.Area {
	return api.Area{Name: "tasks", Help: "Things to do, with due dates and priorities"}
}

func Retag() tagging.Owner { return tagging.Owner{Kind: "task"} }
