package files

import (
	"net/http"

	"github.com/calternal/calternal/internal/server/api"
)

// downloadRoutes send the content of files. No transaction is open while bytes
// are sent, so a slow reader holds up nobody.
func downloadRoutes() []api.Route {
	return []api.Route{
		api.Raw(api.Op{ID: "download_file", Verb: "download", Method: http.MethodGet, Path: "/api/v1/files/content/{path}",
			Help:        "Read a file's bytes, or a range of them",
			Description: "Repr-Digest gives the SHA-256 and CRC32C of the whole file, with a range too."},
			api.ContentWire(), download),
		api.Raw(api.Op{ID: "read_file", Verb: "read", Method: http.MethodGet, Path: "/api/v1/files/text/{path}",
			Help:        "Read a Note or a text file as text",
			Description: "The reply is UTF-8 with no byte order mark, and keeps its line endings. It refuses text over 4 MiB."},
			api.Wire{Response: textType, Headers: []string{"Content-Disposition", "ETag"}}, readText),
		api.Raw(api.Op{ID: "download_pack", Verb: "download-pack", Method: http.MethodPost, Path: "/api/v1/packs/download",
			Help:        "Read many small files as one tar archive",
			Description: "Entries are named by their paths. It leaves out folders, files over 1 MiB, and whatever is missing, in the Trash or unreadable."},
			api.Wire{Response: packType}, downloadPack),
	}
}

// ByVersion is the input that names a file, as it is or as it was.
type ByVersion struct {
	api.ByPath
	Revision int64 `query:"revision" minimum:"1" doc:"An earlier revision's number"`
}

func (in ByVersion) open(x *api.Exchange) (file api.Download, err error) {
	err = x.Snapshot(func(c *api.Call) error {
		item, err := in.Stat(c.Home)
		if err != nil {
			return err
		}
		if in.Revision != 0 && in.Revision != item.Revision {
			earlier, err := c.Home.Revision(item, in.Revision)
			if err != nil {
				return err
			}
			item = item.At(earlier)
		}
		file, err = c.Download(item)
		return err
	})
	return file, err
}

func download(x *api.Exchange, in *struct {
	ByVersion
	api.Ranged
}) error {
	file, err := in.open(x)
	if err != nil {
		return err
	}
	return api.ServeContent(x, file)
}
