package photos

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	_ "image/png" // for image.Decode
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	_ "golang.org/x/image/tiff" // for image.Decode
	_ "golang.org/x/image/webp" // for image.Decode
	"golang.org/x/sync/semaphore"

	"github.com/calternal/calternal/internal/disk/atomicfile"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/media"
)

const (
	thumbnails    media.Cache = "thumbnails"
	thumbnailType             = "image/jpeg"
	quality                   = 80
	maxImageBytes             = 512 << 20
	// minWeight is the minimum weight of a picture in the semaphore, so that at most
	// four are decoded at once.
	minWeight    = media.MaxPixels / 4
	frameTimeout = 20 * time.Second
)

// prune removes the thumbnails of content that is gone.
func prune(ctx context.Context, b *api.Backend) error { return thumbnails.Prune(ctx, b.Store) }

// thumbnailer makes thumbnails. A semaphore on the pixels being decoded bounds its
// memory.
type thumbnailer struct{ pixels *semaphore.Weighted }

func newThumbnailer() thumbnailer { return thumbnailer{semaphore.NewWeighted(media.MaxPixels)} }

func (t thumbnailer) serve(x *api.Exchange, in *struct {
	media.ByID
	Size int `query:"size" enum:"256,512,1024" default:"512" doc:"The most pixels on its longer side"`
	api.Ranged
}) error {
	var file *media.File
	if err := x.Snapshot(func(c *api.Call) (err error) {
		file, err = media.Find(c.Home, in.ID)
		return err
	}); err != nil {
		return err
	}
	defer file.Close()
	path := filepath.Join(thumbnails.Dir(x.Store, file.Item.Content.Hash), fmt.Sprintf("%d.jpg", in.Size))
	if err := media.Serve(x, path, thumbnailType); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := t.generate(x, file, in.Size, path); err != nil {
		return err
	}
	return media.Serve(x, path, thumbnailType)
}

func (t thumbnailer) generate(x *api.Exchange, file *media.File, size int, path string) error {
	share, err := decodeWeight(file)
	if err != nil {
		return err
	}
	if err := t.pixels.Acquire(x.Request.Context(), share); err != nil {
		return err
	}
	defer t.pixels.Release(share)
	if _, err := os.Stat(path); err == nil {
		return nil // made while this request waited
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	var data []byte
	if file.Format.IsVideo() {
		data, err = videoThumbnail(x, file, size, filepath.Dir(path))
	} else {
		data, err = imageThumbnail(file, size)
	}
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data, 0o600)
}

// decodeWeight returns a file's weight in the semaphore, from the same header that its
// decoder will use. It refuses a file that cannot be decoded.
func decodeWeight(file *media.File) (int64, error) {
	const original = "'calternal get' downloads it as it is"
	switch {
	case file.Format.IsVideo():
		return minWeight, nil
	case file.Format == media.HEIF, file.Format == media.AVIF, file.Format == media.RAW:
		return 0, fault.New(fault.Invalid, "format_unsupported", "%q has no thumbnail: %s images are not decoded", file.Item.Path, file.Format).Hint(original)
	}
	tooLarge := fault.New(fault.Invalid, "image_too_large", "%q has no thumbnail: it is over %d million pixels or %d MiB",
		file.Item.Path, media.MaxPixels/1_000_000, maxImageBytes>>20).Hint(original)
	if file.Item.Content.Size > maxImageBytes {
		return 0, tooLarge
	}
	config, _, err := image.DecodeConfig(io.NewSectionReader(file, 0, file.Item.Content.Size))
	if err != nil || config.Width < 1 || config.Height < 1 {
		return 0, unreadable(file)
	}
	if config.Width > media.MaxPixels/config.Height {
		return 0, tooLarge
	}
	return max(int64(config.Width*config.Height), minWeight), nil
}

func unreadable(file *media.File) error {
	return fault.New(fault.Invalid, "image_unreadable", "%q has no thumbnail: it is damaged, or a kind of %s that is not decoded", file.Item.Path, file.Format).
		Hint("'calternal get' downloads it as it is")
}

func imageThumbnail(file *media.File, size int) ([]byte, error) {
	picture, _, err := image.Decode(io.NewSectionReader(file, 0, file.Item.Content.Size))
	if err != nil || picture.Bounds().Empty() {
		return nil, unreadable(file)
	}
	var data bytes.Buffer
	err = jpeg.Encode(&data, upright(shrink(picture, size), file.Orientation), &jpeg.Options{Quality: quality})
	return data.Bytes(), err
}

func videoThumbnail(x *api.Exchange, file *media.File, size int, dir string) ([]byte, error) {
	work, err := os.MkdirTemp(dir, "work-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(work) //nolint:errcheck // pruned with its folder otherwise

	err = file.Convert(x.Request.Context(), frameTimeout, work,
		"-map", "0:V:0", "-frames:v", "1", "-vf", media.Fit(size), "-pix_fmt", "yuvj420p", "-q:v", "4", "-f", "mjpeg", "frame")
	if _, failed := errors.AsType[media.ConvertError](err); failed {
		x.Log.Warn("cannot read a video's first frame", "id", file.Item.ID, "error", err)
		return nil, file.Unplayable()
	} else if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(work, "frame"))
	if err == nil && len(data) == 0 {
		return nil, file.Unplayable()
	}
	return data, err
}
