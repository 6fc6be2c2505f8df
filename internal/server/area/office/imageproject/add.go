package imageproject

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/office"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/field"
	"github.com/calternal/calternal/internal/server/service/media"
	"github.com/calternal/calternal/internal/server/storage/blob"
	"github.com/calternal/calternal/internal/server/storage/memory"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

const (
	maxAssets     = 500 // of one project
	maxAssetBytes = 32 << 20
	// assetFactor counts the copies of an asset on its way into or out of the database.
	assetFactor = 4
)

type newImageAsset struct {
	FileID string `json:"fileId,omitempty" doc:"The ID of an image in Files" example:"n7c2kq4xw5hrb3zm"`
	Data   []byte `json:"data,omitempty" doc:"Or the image itself, in base64"`
	Name   string `json:"name,omitempty" maxLength:"255" doc:"Its name, if not the file's"`
}

// load returns the image, and a name for it if it has one.
func (in newImageAsset) load(c *api.Call) (data []byte, name string, err error) {
	if (in.FileID == "") == (len(in.Data) == 0) {
		return nil, "", fault.Invalidf("give either fileId or data")
	}
	if len(in.Data) > 0 {
		return in.Data, "", nil
	}
	// An agent's Home is its notebooks, which grant their Notes and no other file.
	if c.Caller.Agent != nil {
		return nil, "", fault.Missing("an agent reaches no image in Files").Hint("give the image as data")
	}
	err = c.Home.Peek(func(home *tree.Home) error {
		item, err := home.Get(in.FileID)
		switch {
		case err != nil:
			return err
		case item.Kind == tree.Folder:
			return errUnreadable()
		case item.Content.Size > maxAssetBytes:
			return errTooLarge()
		}
		// Asking for more later would mean waiting with the file in memory and uncounted.
		if item.Content.Size > 1<<20 {
			if err := home.Tx.Need(memory.Most); err != nil {
				return err
			}
		}
		name = item.Path.Name()
		data, err = home.Read(item, maxAssetBytes)
		return err
	})
	return data, name, err
}

// inspect decodes the image, since a truncated one still has a valid header.
func inspect(tx *store.Tx, data []byte) (media.Info, error) {
	picture, err := media.ReadPicture(bytes.NewReader(data), int64(len(data)), media.MaxPixels)
	if errors.Is(err, media.ErrTooLarge) {
		return media.Info{}, errTooLarge()
	} else if err != nil || picture.Format == media.TIFF {
		return media.Info{}, errUnreadable()
	}
	if err := tx.Need(max(picture.Memory+int64(len(data)), assetFactor*int64(len(data)))); err != nil {
		return media.Info{}, err
	}
	if _, err := picture.Decode(); err != nil {
		return media.Info{}, errUnreadable()
	}
	return media.Describe("asset."+string(picture.Format), bytes.NewReader(data), int64(len(data))), nil
}

// addAsset decodes before its first statement, which takes the write lock.
func addAsset(c *api.Call, in *struct {
	office.ByID
	Body newImageAsset
}) (asset ImageAsset, err error) {
	data, name, err := in.Body.load(c)
	if err != nil {
		return asset, err
	}
	if err := c.Tx.Room(2 * int64(len(data))); err != nil { // once in the log, and once in the database
		return asset, err
	}
	info, err := inspect(c.Tx, data)
	if err != nil {
		return asset, err
	}
	asset = ImageAsset{ID: store.NewID(), MediaType: "image/" + string(info.Format), Width: info.Width, Height: info.Height,
		Size: int64(len(data)), SHA256: blob.InfoOf(data).Hash, CreatedAt: c.Tx.Now()}
	if asset.Name, err = field.Line("name", cmp.Or(in.Body.Name, name, "image."+string(info.Format))); err != nil {
		return asset, err
	}
	_, err = projects().Edit(c, in.ID, 0, func(w *office.Whole[ImageHead]) error {
		if err := office.CheckLimit(c.Tx, "assets in a project", maxAssets, "image_assets WHERE project = ?", w.Key); err != nil {
			return err
		}
		if err := office.Charge(c.Tx, w.Resource, asset.Size); err != nil {
			return err
		}
		return c.Tx.Exec("INSERT INTO image_assets VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
			asset.ID, w.Key, asset.Name, asset.MediaType, asset.Width, asset.Height, asset.Size, asset.SHA256, asset.CreatedAt, data)
	})
	return asset, err
}

func errUnreadable() error {
	return fault.New(fault.Invalid, "image_unreadable", "that is not a whole PNG, JPEG, GIF or still WebP image").Hint("save it as one of those, and add it again")
}

func errTooLarge() error {
	return fault.New(fault.TooLarge, "image_too_large", "an asset can have at most %d MiB and %d million pixels, and take %d MiB to decode",
		maxAssetBytes>>20, media.MaxPixels/1_000_000, memory.Most>>20).
		Hint("make it smaller, and add it again")
}
