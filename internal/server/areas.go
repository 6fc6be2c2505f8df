package server

import (
	"context"

	"github.com/calternal/calternal/contracts"
	"github.com/calternal/calternal/internal/registry/generate"
	"github.com/calternal/calternal/internal/server/account"
	"github.com/calternal/calternal/internal/server/admin"
	"github.com/calternal/calternal/internal/server/agents"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/approval"
	"github.com/calternal/calternal/internal/server/approvals"
	"github.com/calternal/calternal/internal/server/archive"
	"github.com/calternal/calternal/internal/server/automation/documents"
	"github.com/calternal/calternal/internal/server/automation/edits"
	"github.com/calternal/calternal/internal/server/automation/occurrences"
	"github.com/calternal/calternal/internal/server/calendar"
	"github.com/calternal/calternal/internal/server/changes"
	"github.com/calternal/calternal/internal/server/composer"
	"github.com/calternal/calternal/internal/server/device"
	"github.com/calternal/calternal/internal/server/downloads"
	"github.com/calternal/calternal/internal/server/feeds"
	"github.com/calternal/calternal/internal/server/files"
	"github.com/calternal/calternal/internal/server/gateway"
	"github.com/calternal/calternal/internal/server/idempotency"
	"github.com/calternal/calternal/internal/server/interchange"
	"github.com/calternal/calternal/internal/server/invitations"
	"github.com/calternal/calternal/internal/server/jobs"
	"github.com/calternal/calternal/internal/server/links"
	"github.com/calternal/calternal/internal/server/mail"
	"github.com/calternal/calternal/internal/server/notes"
	"github.com/calternal/calternal/internal/server/office/doc"
	"github.com/calternal/calternal/internal/server/office/form"
	"github.com/calternal/calternal/internal/server/office/imageproject"
	"github.com/calternal/calternal/internal/server/office/kanban"
	"github.com/calternal/calternal/internal/server/office/mindmap"
	"github.com/calternal/calternal/internal/server/office/sheet"
	"github.com/calternal/calternal/internal/server/office/slide"
	"github.com/calternal/calternal/internal/server/office/workflow"
	"github.com/calternal/calternal/internal/server/passkeys"
	"github.com/calternal/calternal/internal/server/photos"
	"github.com/calternal/calternal/internal/server/preferences"
	"github.com/calternal/calternal/internal/server/reminders"
	"github.com/calternal/calternal/internal/server/search"
	"github.com/calternal/calternal/internal/server/store"
	"github.com/calternal/calternal/internal/server/system"
	"github.com/calternal/calternal/internal/server/tags"
	"github.com/calternal/calternal/internal/server/tasks"
	"github.com/calternal/calternal/internal/server/tree"
	"github.com/calternal/calternal/internal/server/uploads"
	"github.com/calternal/calternal/internal/server/video"
)

// areas is every route of the server.
func areas() []api.Area {
	return []api.Area{
		notes.Area(),
		notes.Notebooks(),
		files.Area(),
		downloads.Area(),
		archive.Area(),
		uploads.Area(),
		links.Area(),
		changes.Area(),
		tasks.Area(),
		reminders.Area(),
		composer.Area(),
		composer.Tasks(),
		tags.Area(tasks.Retag()),
		search.Area(),
		calendar.Area(),
		interchange.Area(),
		feeds.Area(),
		photos.Area(),
		video.Area(),
		preferences.Area(),
		mail.Area(),
		approvals.Area(approvals.Calls{Kind: gateway.Kind, Resume: gateway.Resume, Cancel: gateway.Cancel}),
		documents.Area(),
		edits.Area(),
		occurrences.Area(),
		agents.Area(),
		gateway.Area(),
		kanban.Area(),
		doc.Area(),
		sheet.Area(),
		slide.Area(),
		mindmap.Area(),
		imageproject.Area(),
		form.Area(),
		workflow.Area(),
		account.Area(),
		account.Tokens(),
		account.Grant(),
		admin.Users(),
		passkeys.Area(),
		invitations.Area(),
		device.Area(),
		admin.Area(),
		system.Area(OpenAPI),
		feeds.Admin(),
	}
}

// indexers run after every change of a file, whichever area made it.
func indexers() []tree.Indexer {
	return []tree.Indexer{notes.Index, tags.Index, search.Index, photos.Index}
}

// jobKinds is all the work that runs outside a request.
func jobKinds(backend *api.Backend) []jobs.Kind {
	return []jobs.Kind{files.Maintenance(backend, maintenance()), feeds.Job(backend), video.Job(backend), workflow.Job(backend)}
}

// maintenance is the areas' periodic work.
func maintenance() []func(context.Context, *api.Backend) error {
	return []func(context.Context, *api.Backend) error{
		uploads.Expire, changes.Prune, photos.Prune, video.Prune, mail.Prune,
		written(approval.Prune), written(gateway.Prune), written(idempotency.Prune),
	}
}

// written is a step of maintenance that takes one transaction.
func written(step func(*store.Tx) error) func(context.Context, *api.Backend) error {
	return func(ctx context.Context, b *api.Backend) error { return b.Store.Write(ctx, step) }
}

// OpenAPI describes every route with its declared policy.
func OpenAPI() ([]byte, error) {
	policies, err := generate.ParseDeclarations([]byte(contracts.Policy), []byte(contracts.Authority))
	if err != nil {
		return nil, err
	}
	return api.OpenAPI(areas(), policies, []byte(contracts.Events))
}
