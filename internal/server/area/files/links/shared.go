package links

import (
	"strings"
	"time"

	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/files/zipped"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// ByLink is the input that names a link's item, or something inside it.
type ByLink struct {
	Link string `query:"link" required:"true" writeOnly:"true" doc:"The link's secret, or its whole URL"`
	Path string `query:"path" doc:"A path inside a shared folder"`
}

// SharedFile is an item as the holder of a link sees it: without IDs, and
// without the folders above what was shared.
type SharedFile struct {
	Kind       tree.Kind `json:"kind" enum:"folder,file,note"`
	Name       string    `json:"name"`
	Path       string    `json:"path" doc:"Inside the shared folder; empty for the shared item itself"`
	Size       int64     `json:"size"`
	SHA256     string    `json:"sha256,omitempty"`
	ModifiedAt time.Time `json:"modified_at"`
}

// grant is what a link opens. Its Home reaches nothing outside root.
type grant struct {
	home *tree.Home
	root tree.Path
}

func (b ByLink) grant(c *api.Call) (grant, error) {
	secret := strings.TrimSpace(b.Link)
	if _, inURL, isURL := strings.Cut(secret, "?link="); isURL {
		secret, _, _ = strings.Cut(inURL, "&")
	}
	type target struct {
		user int64
		path tree.Path
	}
	found, err := store.One(c.Tx, func(t *target) []any { return []any{&t.user, &t.path} },
		`SELECT i.user, i.path FROM links l JOIN items i ON i.key = l.item JOIN users u ON u.key = i.user
		WHERE l.hash = ? AND l.expires_at > ? AND i.trashed_at IS NULL AND NOT u.disabled`,
		auth.Hash(secret), c.Tx.Now())
	if err != nil {
		return grant{}, store.OrElse(err, fault.Missing("this link is unknown, or no longer works").Hint("ask its owner for a new one"))
	}
	return grant{home: c.Home.Home(c.Tx, tree.Only(found.user, found.path)), root: found.path}, nil
}

// open returns the link's grant, and the item that b names within it.
func (b ByLink) open(c *api.Call) (g grant, item tree.Item, err error) {
	if g, err = b.grant(c); err != nil {
		return g, item, err
	}
	inside, err := tree.ParsePath(b.Path)
	if err != nil {
		return g, item, err
	}
	item, err = g.home.Stat(g.absolute(string(inside)))
	if fault.Is(err, fault.NotFound) {
		// The tree's own message has the owner's whole path.
		err = fault.Missing("nothing is at %q in what this link shares", inside)
	}
	return g, item, err
}

func (g grant) absolute(inside string) tree.Path {
	return tree.Path(strings.TrimSuffix(string(g.root)+"/"+inside, "/"))
}

func (g grant) relative(item tree.Item) string {
	return strings.TrimPrefix(string(item.Path[len(g.root):]), "/")
}

func (g grant) show(item tree.Item) SharedFile {
	return SharedFile{Kind: item.Kind, Name: item.Path.Name(), Path: g.relative(item),
		Size: item.Content.Size, SHA256: item.Content.Hash, ModifiedAt: time.Unix(0, item.ModifiedNS).UTC()}
}

func statShared(c *api.Call, in *struct{ ByLink }) (SharedFile, error) {
	g, item, err := in.open(c)
	if err != nil {
		return SharedFile{}, err
	}
	return g.show(item), nil
}

func listShared(c *api.Call, in *struct {
	ByLink
	api.Paging
}) (page api.Page[SharedFile], err error) {
	g, folder, err := in.open(c)
	if err != nil {
		return page, err
	}
	if folder.Kind != tree.Folder {
		return api.Page[SharedFile]{Items: []SharedFile{g.show(folder)}}, nil
	}
	// A cursor can be decoded, so it holds only the relative path.
	return api.List(c, in.Paging, api.Keyset[tree.Item, string, SharedFile]{
		Fetch: func(after string, limit int) ([]tree.Item, error) {
			return g.home.Select(g.home.Live().And("i.folder = ? AND i.path > ?", folder.Path, g.absolute(after)), limit)
		},
		Key:  g.relative,
		Item: g.show,
	})
}

func downloadShared(x *api.Exchange, in *struct {
	ByLink
	api.Ranged
}) error {
	x.Writer.Header().Set("X-Robots-Tag", "noindex")
	x.While(func(c *api.Call) error {
		_, err := in.grant(c)
		return err
	})
	var file api.Download
	var folder *zipped.Archive
	err := x.Snapshot(func(c *api.Call) error {
		g, item, err := in.open(c)
		switch {
		case err != nil:
		case item.Kind == tree.Folder:
			folder, err = zipped.Of(g.home, []tree.Path{item.Path}, false)
		default:
			file, err = c.Download(item)
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case folder != nil:
		return folder.Serve(x, 0, 0)
	}
	return api.ServeContent(x, file)
}
