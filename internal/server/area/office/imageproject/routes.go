// Package imageproject has the routes of image projects: a document of layers,
// and the images that they show.
//
// A project keeps its own copy of each image, which has been decoded whole. A
// revision is committed only on top of the one that its author last read, and
// every asset that a kept revision names is the project's and is still there.
package imageproject

import (
	"net/http"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/office"
)

func projects() office.Family[ImageHead] {
	return office.Family[ImageHead]{Kind: "image_project", Noun: "image project", Path: "/api/v1/image-projects", New: blankHead}
}

// Area returns the routes of image projects.
func Area() api.Area {
	const assets, revisions = "/api/v1/image-projects/{id}/assets", "/api/v1/image-projects/{id}/revisions"
	return api.Area{Name: "image-project", Help: "Layered image projects", Routes: projects().Routes(
		api.JSON(api.Op{ID: "add_image_asset", Verb: "add-asset", Method: http.MethodPost, Path: assets, Status: http.StatusCreated,
			Help: "Copy an image into a project", Description: "It takes a PNG, JPEG, GIF or WebP, as a file's ID or as data."}, addAsset),
		api.JSON(api.Op{ID: "list_image_assets", Verb: "list-assets", Method: http.MethodGet, Path: assets,
			Help: "List a project's images, oldest first", Columns: []string{"id", "name", "width", "height", "size"}}, listAssets),
		api.Raw(api.Op{ID: "download_image_asset", Verb: "download-asset", Method: http.MethodGet, Path: assets + "/{assetId}",
			Help: "Read an asset's bytes"},
			api.Wire{Response: assetType, Headers: []string{"Accept-Ranges", "Content-Disposition", "Content-Range", "ETag"}}, downloadAsset),
		api.JSON(api.Op{ID: "delete_image_asset", Verb: "delete-asset", Method: http.MethodDelete, Path: assets + "/{assetId}",
			Help: "Delete an asset that no kept revision shows"}, deleteAsset),
		api.JSON(api.Op{ID: "commit_image_revision", Verb: "commit", Method: http.MethodPost, Path: revisions, Status: http.StatusCreated,
			Help: "Replace the document, as its next revision", Description: "The latest 100 revisions are kept."}, commit),
		api.JSON(api.Op{ID: "list_image_revisions", Verb: "list-revisions", Method: http.MethodGet, Path: revisions,
			Help: "List revisions, newest first", Columns: []string{"revision", "createdAt", "message"}}, listRevisions),
		api.JSON(api.Op{ID: "get_image_revision", Verb: "get-revision", Method: http.MethodGet, Path: revisions + "/{revision}",
			Help: "Read the document as it was at a revision"}, getRevision),
	)}
}
