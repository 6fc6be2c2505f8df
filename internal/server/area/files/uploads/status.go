package uploads

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// Upload is an upload's progress or outcome.
type Upload struct {
	ID        string    `json:"id"`
	Path      tree.Path `json:"path"`
	Length    *int64    `json:"length" doc:"Null until a deferred length is given"`
	Offset    int64     `json:"offset" doc:"How many bytes are on disk"`
	CRC32C    string    `json:"crc32c" doc:"Of the first offset bytes, as 8 hexadecimal digits"`
	State     string    `json:"state" enum:"receiving,done,conflict"`
	File      *api.File `json:"file,omitempty" doc:"The file as the upload left it, once done"`
	ExpiresAt time.Time `json:"expires_at"`
}

func (u *upload) show() Upload {
	return Upload{ID: u.id, Path: u.path, Length: u.length, Offset: u.Size, CRC32C: u.crc(), State: u.state, File: u.file, ExpiresAt: u.expires}
}

func get(c *api.Call, in *ByID) (Upload, error) {
	u, err := load(c.Home, in.ID)
	return u.show(), err
}

func list(c *api.Call, in *struct{ api.Paging }) (api.Page[Upload], error) {
	return api.List(c, in.Paging, api.Keyset[upload, string, Upload]{
		Fetch: func(after string, limit int) ([]upload, error) {
			return store.All(c.Tx, (*upload).fields, selectUploads+"WHERE user = ? AND expires_at > ? AND state != 'done' AND id > ? ORDER BY id LIMIT ?",
				c.Home.Reach.User, c.Tx.Now(), after, limit)
		},
		Key:  func(u upload) string { return u.id },
		Item: func(u upload) Upload { return u.show() },
	})
}

// Destination is a new path or precondition for an upload that had a conflict.
type Destination struct {
	Path    string `json:"path,omitempty" doc:"Another path in your Home" example:"Videos/Trip 2.mp4"`
	IfMatch string `json:"if_match,omitempty" doc:"The etag of the file to replace"`
}

type finishInput struct {
	ByID
	Body *Destination
}

// finish takes no lock, since a complete part never changes.
func finish(c *api.Call, in *finishInput) (_ Upload, err error) {
	var u upload
	reload := func(home *tree.Home) (err error) {
		u, err = load(home, in.ID)
		return err
	}
	if err := c.Home.Peek(reload); err != nil || u.state == done {
		return u.show(), err
	}
	if u.whole == nil {
		return Upload{}, fault.New(fault.Conflict, "upload_incomplete", "only %d bytes of %q have arrived", u.Size, u.path).Hint("send the rest first")
	}
	content, staging := u.stage(c, *u.whole)
	if err := reload(c.Home); err != nil || u.state == done {
		return u.show(), err
	}
	if errors.Is(staging, fs.ErrNotExist) {
		return Upload{}, errMissing(u.id)
	} else if staging != nil {
		return Upload{}, staging
	}
	if to := in.Body; to != nil && *to != (Destination{}) {
		if u.ifMatch = to.IfMatch; to.Path != "" {
			if u.path, err = tree.ParsePath(to.Path); err != nil {
				return Upload{}, err
			}
		}
	}
	conflict, err := u.publish(c, *u.whole, content)
	if err == nil && conflict != nil {
		err = conflict
	}
	return u.show(), err
}

// Expire forgets the uploads whose time is up, and removes the parts that no
// unfinished upload needs.
func Expire(ctx context.Context, backend *api.Backend) error {
	// A row comes before its part, so a part that is listed first and then has
	// no row will never have one.
	parts := backend.Tree.Parts()
	ids, err := parts.IDs()
	if err != nil {
		return err
	}
	var open []string
	err = backend.Store.Write(ctx, func(tx *store.Tx) (err error) {
		if err := tx.Exec("DELETE FROM uploads WHERE expires_at <= ?", tx.Now()); err != nil {
			return err
		}
		open, err = store.All(tx, store.Column[string], "SELECT id FROM uploads WHERE state != 'done' ORDER BY id")
		return err
	})
	if err != nil {
		return err
	}
	for _, id := range ids {
		if _, needed := slices.BinarySearch(open, id); !needed {
			err = errors.Join(err, parts.Get(id).Remove())
		}
	}
	return err
}
