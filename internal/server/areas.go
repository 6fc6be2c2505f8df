package server

import (
	"context"

	"github.com/calternal/calternal/contracts"
	"github.com/calternal/calternal/internal/registry/generate"
	"github.com/calternal/calternal/internal/server/account"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/archive"
	"github.com/calternal/calternal/internal/server/changes"
	"github.com/calternal/calternal/internal/server/downloads"
	"github.com/calternal/calternal/internal/server/files"
	"github.com/calternal/calternal/internal/server/jobs"
	"github.com/calternal/calternal/internal/server/links"
	"github.com/calternal/calternal/internal/server/notes"
	"github.com/calternal/calternal/internal/server/system"
	"github.com/calternal/calternal/internal/server/tree"
	"github.com/calternal/calternal/internal/server/uploads"
)

// areas is every route of the server.
func areas() []api.Area {
	return []api.Area{
		notes.Area(),
		files.Area(),
		downloads.Area(),
		archive.Area(),
		uploads.Area(),
		links.Area(),
		changes.Area(),
		account.Area(),
		account.Tokens(),
		account.Users(),
		system.Area(),
	}
}

// indexers run after every change of a file, whichever area made it.
func indexers() []tree.Indexer {
	return []tree.Indexer{notes.Index}
}

// jobKinds is all the work that runs outside a request.
func jobKinds(backend *api.Backend) []jobs.Kind {
	return []jobs.Kind{files.Maintenance(backend, maintenance())}
}

// maintenance is the areas' periodic work.
func maintenance() []func(context.Context, *api.Backend) error {
	return []func(context.Context, *api.Backend) error{uploads.Expire, changes.Prune}
}

// OpenAPI describes every route with its declared policy.
func OpenAPI() ([]byte, error) {
	policies, err := generate.ParseDeclarations([]byte(contracts.Policy), []byte(contracts.Authority))
	if err != nil {
		return nil, err
	}
	return api.OpenAPI(areas(), policies)
}
