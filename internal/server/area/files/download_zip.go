package files

import (
	"net/http"
	"strings"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/files/zipped"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// zipRoutes returns the route that downloads a selection as a ZIP. Every window
// after the first names the archive's revision, and is refused if that has changed,
// so a client never joins the bytes of two archives.
func zipRoutes() []api.Route {
	var recent zipped.Recent
	return []api.Route{
		api.Raw(api.Op{ID: "download_zip", Verb: "zip", Method: http.MethodPost, Path: "/api/v1/files/zip",
			Help: "Download files and folders as a ZIP, whole or in windows",
			Description: "For windows, set offset to 0 and give a chunk_size. Send the first reply's etag as revision, add each reply's " +
				"length to offset, and stop at an empty reply. A 409 means that the source changed: start again at 0. " +
				"Windows cover at most 10,000 entries and 8 MiB of paths."},
			api.Wire{Response: zipped.ContentType, Headers: []string{"ETag", "Repr-Digest", "Content-Disposition"}},
			func(x *api.Exchange, in *zipRequest) error { return downloadZIP(x, in, &recent) }),
	}
}

type zipRequest struct {
	Body struct {
		Paths     []string `json:"paths" minItems:"1" maxItems:"1000" doc:"Files and folders; / is the whole Home" example:"[\"Projects\"]"`
		Offset    int64    `json:"offset,omitempty" minimum:"0" doc:"The first byte to send"`
		ChunkSize int64    `json:"chunk_size,omitempty" minimum:"1" doc:"Most bytes to send; without it, all the rest"`
		Revision  string   `json:"revision,omitempty" maxLength:"100" doc:"The first reply's etag; needed past offset 0"`
	}
}

func downloadZIP(x *api.Exchange, in *zipRequest, recent *zipped.Recent) error {
	body := in.Body
	if body.Offset > 0 && body.Revision == "" {
		return fault.Invalidf("an offset past 0 needs a revision").Hint("send the etag of the first reply as revision")
	}
	paths := make([]tree.Path, len(body.Paths))
	for i, text := range body.Paths {
		// An unset variable must not select everything.
		if text == "" {
			return fault.Invalidf("a path is empty").Hint("write / for the whole Home")
		}
		var err error
		if paths[i], err = tree.ParsePath(text); err != nil {
			return err
		}
	}
	windowed := body.Offset > 0 || body.ChunkSize > 0
	if !windowed {
		release, err := zipped.Reserve(x, paths)
		if err != nil {
			return err
		}
		defer release()
	}
	var selection *zipped.Archive
	err := x.Snapshot(func(c *api.Call) (err error) {
		if windowed {
			selection, err = recent.Of(c.Home, paths)
		} else {
			selection, err = zipped.Of(c.Home, paths, false)
		}
		return err
	})
	// A shell may have taken the revision's quotes off.
	if revision := strings.Trim(body.Revision, `"`); revision != "" &&
		(fault.Is(err, fault.NotFound) || err == nil && selection.Revision() != `"`+revision+`"`) {
		return fault.New(fault.Conflict, "source_changed", "the selection has changed since that revision of its ZIP").
			Hint("discard what you received, and start again at offset 0")
	}
	if err != nil {
		return err
	}
	return selection.Serve(x, body.Offset, body.ChunkSize)
}
