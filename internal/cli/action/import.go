package action

import (
	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/importer"
)

// Registry returns the registry command.
func Registry() app.Command { return importer.Command() }
