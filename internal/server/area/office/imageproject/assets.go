package imageproject

import (
	"bytes"
	"strconv"
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/office"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/memory"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// assetType is what an asset is served as, so that no browser runs it.
const assetType = "application/octet-stream"

// ImageAsset is an image that a project keeps.
type ImageAsset struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	MediaType string    `json:"mediaType"`
	Width     int       `json:"width" doc:"As it is shown, after any rotation"`
	Height    int       `json:"height"`
	Size      int64     `json:"size"`
	SHA256    string    `json:"sha256"`
	CreatedAt time.Time `json:"createdAt"`

	key int64
}

const selectAsset = "SELECT key, id, name, media_type, width, height, size, sha256, created_at FROM image_assets WHERE project = ? AND "

func (a *ImageAsset) fields() []any {
	return []any{&a.key, &a.ID, &a.Name, &a.MediaType, &a.Width, &a.Height, &a.Size, &a.SHA256, &a.CreatedAt}
}

// ByAsset is the input that names an asset.
type ByAsset struct {
	office.ByID
	AssetID string `path:"assetId" doc:"The asset's ID" example:"a5hrb3zmr7c2kq4x"`
}

func findAsset(tx *store.Tx, r office.Resource, id string) (ImageAsset, error) {
	asset, err := store.One(tx, (*ImageAsset).fields, selectAsset+"id = ?", r.Key, id)
	return asset, store.OrElse(err, fault.Missing("the image project has no asset with the ID %q", id).
		Hint("'calternal action image-project list-assets' lists them"))
}

func listAssets(c *api.Call, in *office.Paged) (page api.Page[ImageAsset], err error) {
	r, err := projects().Find(c, in.ID)
	if err != nil {
		return page, err
	}
	return api.List(c, in.Paging, api.Keyset[ImageAsset, int64, ImageAsset]{
		Fetch: func(after int64, limit int) ([]ImageAsset, error) {
			return store.All(c.Tx, (*ImageAsset).fields, selectAsset+"key > ? ORDER BY key LIMIT ?", r.Key, after, limit)
		},
		Key:  func(a ImageAsset) int64 { return a.key },
		Item: api.Same[ImageAsset],
	})
}

func downloadAsset(x *api.Exchange, in *struct {
	ByAsset
	api.Ranged
}) error {
	var asset ImageAsset
	var data []byte
	err := x.Snapshot(func(c *api.Call) error {
		r, err := projects().Find(c, in.ID)
		if err != nil {
			return err
		}
		if asset, err = findAsset(c.Tx, r, in.AssetID); err != nil {
			return err
		}
		if err := c.Tx.Need(assetFactor * asset.Size); err != nil {
			return err
		}
		data, err = store.Value[[]byte](c.Tx, "SELECT data FROM image_assets WHERE key = ?", asset.key)
		return err
	})
	if err != nil {
		return err
	}
	memory.Keep(x.Request.Context(), asset.Size)
	x.Writer.Header().Set("ETag", strconv.Quote(asset.SHA256))
	return x.ServeRanges(asset.Name, assetType, bytes.NewReader(data), asset.Size)
}

func deleteAsset(c *api.Call, in *ByAsset) (asset ImageAsset, err error) {
	_, err = projects().Edit(c, in.ID, 0, func(w *office.Whole[ImageHead]) (err error) {
		if asset, err = findAsset(c.Tx, w.Resource, in.AssetID); err != nil {
			return err
		}
		shownIn, err := store.Value[int64](c.Tx, `SELECT coalesce(max(revision), 0) FROM image_revisions, json_each(document, '$.layers')
			WHERE project = ? AND value ->> 'assetId' = ?`, w.Key, asset.ID)
		if err != nil {
			return err
		}
		if shownIn > 0 {
			return fault.New(fault.Conflict, "asset_in_use", "revision %d shows %q", shownIn, asset.Name).With("revision", shownIn).
				Hint("it can go once none of the latest %d revisions does, or with the project", keptRevisions)
		}
		if err := c.Tx.Exec("DELETE FROM image_assets WHERE key = ?", asset.key); err != nil {
			return err
		}
		return office.Charge(c.Tx, w.Resource, -asset.Size)
	})
	return asset, err
}
