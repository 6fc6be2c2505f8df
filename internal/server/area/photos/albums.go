package photos

import (
	"slices"
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/field"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// Album is a named set of photos.
type Album struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Count     int       `json:"count" doc:"Its photos, without those in the Trash"`
	ETag      string    `json:"etag" doc:"For If-Match"`
	Revision  int64     `json:"revision"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`

	key int64
}

// ByAlbum is the input that names an album.
type ByAlbum struct {
	ID string `path:"id" doc:"The album's ID" example:"n7c2kq4xw5hrb3zm"`
}

// AlbumName is the body that names an album.
type AlbumName struct {
	Name string `json:"name" minLength:"1" maxLength:"255" doc:"The album's name" example:"Garden"`
}

// AlbumPhotos is the body that names photos to add or remove.
type AlbumPhotos struct {
	IDs []string `json:"photo_ids" minItems:"1" maxItems:"1000" doc:"The IDs of photos" example:"[\"n7c2kq4xw5hrb3zm\"]"`
}

type membership struct {
	ByAlbum
	ETag string `header:"If-Match" doc:"An etag; if the album no longer has it, nothing changes"`
	Body AlbumPhotos
}

// selectAlbums returns the albums that match where. A caller who is limited to some
// folders sees only the albums with a photo in them.
func selectAlbums(c *api.Call, where store.Where, limit int) ([]Album, error) {
	live := c.Home.Live()
	members := `FROM album_photos m CROSS JOIN photos p ON p.item = m.item CROSS JOIN items i ON i.key = m.item
		WHERE m.album = a.key AND p.kind != '' AND ` + live.SQL
	if where = where.And("a.user = ?", c.Home.Reach.User); !c.Home.Reach.Whole {
		where = where.And("EXISTS (SELECT 1 "+members+")", live.Args...)
	}
	albums, err := store.All(c.Tx, func(a *Album) []any {
		return []any{&a.key, &a.ID, &a.Name, &a.Revision, &a.CreatedAt, &a.UpdatedAt, &a.Count}
	}, `SELECT a.key, a.id, a.name, a.revision, a.created_at, a.updated_at, (SELECT count(*) `+members+`)
		FROM albums a WHERE `+where.SQL+" ORDER BY a.name LIMIT ?", slices.Concat(live.Args, where.With(limit))...)
	for i, album := range albums {
		albums[i].ETag = c.Tx.ETag(album.ID, album.Revision)
	}
	return albums, err
}

func findAlbum(c *api.Call, id string) (Album, error) {
	albums, err := selectAlbums(c, store.Cond("a.id = ?", id), 1)
	if err != nil {
		return Album{}, err
	}
	if len(albums) == 0 {
		return Album{}, fault.Missing("no album has the ID %q", id).Hint("'calternal action photos list-albums' lists them")
	}
	return albums[0], nil
}

// currentAlbum is findAlbum for a write. An empty etag sets no condition.
func currentAlbum(c *api.Call, id, etag string) (Album, error) {
	album, err := findAlbum(c, id)
	if err != nil || etag == "" {
		return album, err
	}
	return album, store.Match(album.Name, album.ETag, etag)
}

func getAlbum(c *api.Call, in *ByAlbum) (Album, error) {
	album, err := findAlbum(c, in.ID)
	c.Header.Set("ETag", album.ETag)
	return album, err
}

func listAlbums(c *api.Call, in *api.Paging) (api.Page[Album], error) {
	return api.List(c, *in, api.Keyset[Album, string, Album]{
		Fetch: func(after string, limit int) ([]Album, error) {
			return selectAlbums(c, store.Cond("a.name > ?", after), limit)
		},
		Key:  func(a Album) string { return a.Name },
		Item: api.Same[Album],
	})
}

// available returns the canonical form of the name, or an error if an album other than
// id has it.
func (n AlbumName) available(c *api.Call, id string) (string, error) {
	name, err := field.Line("album's name", n.Name)
	if err != nil {
		return "", err
	}
	others, err := selectAlbums(c, store.Cond("a.name = ? AND a.id != ?", name, id), 1)
	if len(others) > 0 {
		return "", fault.New(fault.Conflict, "name_taken", "there is already an album %q", name).With("id", others[0].ID).Hint("choose another name")
	}
	return name, err
}

// bumpRevision gives the album a new revision, logs the change, and returns the updated
// album.
func bumpRevision(c *api.Call, album Album) (Album, error) {
	if err := c.Tx.Exec("UPDATE albums SET revision = revision + 1, updated_at = ? WHERE key = ?", c.Tx.Now(), album.key); err != nil {
		return album, err
	}
	if err := c.Home.Log(tree.Change{Kind: "album", ID: album.ID, Revision: album.Revision + 1}); err != nil {
		return album, err
	}
	return getAlbum(c, &ByAlbum{album.ID})
}

func createAlbum(c *api.Call, in *struct{ Body AlbumName }) (Album, error) {
	album := Album{ID: store.NewID()}
	name, err := in.Body.available(c, album.ID)
	if err != nil {
		return album, err
	}
	album.key, err = c.Tx.Insert("INSERT INTO albums (id, user, name, revision, created_at, updated_at) VALUES (?1, ?2, ?3, 0, ?4, ?4)",
		album.ID, c.Home.Reach.User, name, c.Tx.Now())
	if err != nil {
		return album, err
	}
	return bumpRevision(c, album)
}

func renameAlbum(c *api.Call, in *struct {
	ByAlbum
	api.IfMatch
	Body AlbumName
}) (Album, error) {
	album, err := currentAlbum(c, in.ID, in.ETag)
	if err != nil {
		return album, err
	}
	name, err := in.Body.available(c, album.ID)
	if err != nil || name == album.Name {
		return album, err
	}
	if err := c.Tx.Exec("UPDATE albums SET name = ? WHERE key = ?", name, album.key); err != nil {
		return album, err
	}
	return bumpRevision(c, album)
}

func addToAlbum(c *api.Call, in *membership) (Album, error) {
	return in.apply(c, "INSERT OR IGNORE INTO album_photos (album, item) VALUES (?, ?)")
}

func removeFromAlbum(c *api.Call, in *membership) (Album, error) {
	return in.apply(c, "DELETE FROM album_photos WHERE album = ? AND item = ?")
}

// apply runs a statement for each photo. If none changes a row, the album keeps
// its revision.
func (in *membership) apply(c *api.Call, statement string) (Album, error) {
	album, err := currentAlbum(c, in.ID, in.ETag)
	if err != nil {
		return album, err
	}
	var changed int64
	for _, id := range in.Body.IDs {
		photo, err := find(c.Home, id)
		if err != nil {
			return album, err
		}
		count, err := c.Tx.Count(statement, album.key, photo.key)
		if err != nil {
			return album, err
		}
		changed += count
	}
	if changed == 0 {
		return album, nil
	}
	return bumpRevision(c, album)
}

func deleteAlbum(c *api.Call, in *struct {
	ByAlbum
	api.IfMatch
}) error {
	album, err := currentAlbum(c, in.ID, in.ETag)
	if err != nil {
		return err
	}
	if err := c.Tx.Exec("DELETE FROM albums WHERE key = ?", album.key); err != nil {
		return err
	}
	return c.Home.Log(tree.Change{Kind: "album", ID: album.ID, Revision: album.Revision + 1, Deleted: true})
}
