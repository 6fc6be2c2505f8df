// Package edits has the routes by which an automation token changes documents.
//
// Nothing changes until a person has approved a preview, and then only what that
// preview showed, at the version that it was made against. The content, the
// version, the change log, the used approval and the key's result are committed
// together or not at all. A key names one operation of one token, for
// idempotency.Retention after its preview and again after its commit.
package edits

import (
	"net/http"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/automation"
)

// Area is the routes that preview and commit changes.
func Area() api.Area {
	const (
		root     = "/automation/v1"
		one      = root + "/documents/{documentId}"
		approved = "The same request must have been previewed with the same key, and approved."
	)
	return api.Area{Name: "automation", Routes: []api.Route{
		automation.Route(api.Op{ID: "preview_document_change", Verb: "preview", Method: http.MethodPost, Path: root + "/previews",
			Help:        "Ask a person to approve a change to a document",
			Description: "No document changes until the preview is approved and then committed."}, preview),
		automation.Route(api.Op{ID: "commit_document_change", Verb: "commit", Method: http.MethodPost, Path: root + "/previews/{previewId}/commit",
			Help: "Carry out an approved preview", Description: "A repeat returns the first result and changes nothing."}, commitOne),
		automation.Route(api.Op{ID: "commit_document_changes", Verb: "commit-many", Method: http.MethodPost, Path: root + "/commits",
			Help: "Carry out several approved previews, in order", Description: "Each has its own outcome. Only the status 'complete' means that all succeeded."}, commitMany),
		automation.Route(api.Op{ID: "create_document", Verb: "create-document", Method: http.MethodPost, Path: root + "/documents",
			Status: http.StatusCreated, Help: "Create a document, as approved", Description: approved}, createDocument),
		automation.Route(api.Op{ID: "update_document", Verb: "update-document", Method: http.MethodPatch, Path: one,
			Help: "Replace a document's text, as approved", Description: approved}, updateDocument),
		automation.Route(api.Op{ID: "delete_document", Verb: "delete-document", Method: http.MethodDelete, Path: one,
			Help: "Move a document to the Trash, as approved", Description: approved}, deleteDocument),
		automation.Route(api.Op{ID: "get_document_operation", Verb: "get-operation", Method: http.MethodGet, Path: root + "/operations/{key}",
			Help: "Look up what came of an idempotency key", Description: "A key is this token's own, and is kept for 7 days after its preview or commit."}, getOperation),
	}}
}

// Keyed is the input that names an operation. A key must fit in a URL's path.
type Keyed struct {
	Key string `header:"Idempotency-Key" required:"true" maxLength:"200" pattern:"^[A-Za-z0-9][A-Za-z0-9._:=-]*$" doc:"Your name for this one change" example:"plan-1"`
}

// Existing is the input that names a document at the version that was read.
type Existing struct {
	DocumentID string `path:"documentId" doc:"The document's ID" example:"n7c2kq4xw5hrb3zm"`
	Version    string `header:"If-Match" required:"true" doc:"The version that you last read" example:"1-5d41402abc"`
}

func createDocument(c *api.Call, in *struct {
	Keyed
	Body struct {
		Path    string `json:"path" doc:"In a granted folder" example:"/Bot/Plan.md"`
		Content string `json:"content" doc:"The whole text" example:"First line"`
	}
}) (DocumentOperation, error) {
	return commitKeyed(c, in.Key, DocumentEdit{Operation: opCreate, Path: in.Body.Path, Content: &in.Body.Content})
}

func updateDocument(c *api.Call, in *struct {
	Keyed
	Existing
	Body struct {
		Content string `json:"content" doc:"The whole new text" example:"Second draft"`
	}
}) (DocumentOperation, error) {
	return commitKeyed(c, in.Key, DocumentEdit{Operation: opUpdate, DocumentID: in.DocumentID, ExpectedVersion: in.Version, Content: &in.Body.Content})
}

func deleteDocument(c *api.Call, in *struct {
	Keyed
	Existing
}) (DocumentOperation, error) {
	return commitKeyed(c, in.Key, DocumentEdit{Operation: opDelete, DocumentID: in.DocumentID, ExpectedVersion: in.Version})
}
