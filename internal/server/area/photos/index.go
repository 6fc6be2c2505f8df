package photos

import (
	"time"

	"github.com/calternal/calternal/internal/server/service/media"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// indexFile places a file on the timeline if it is an image or video. Files with
// other names are not read.
func indexFile(home *tree.Home, item tree.Item) error {
	if media.Named(item.Path.Name()) {
		file, err := media.Open(home, item)
		if err != nil {
			return err
		}
		defer file.Close()
		if file.Format != "" {
			return indexPhoto(home, item, file.Info)
		}
	}
	if item.Revision == 1 {
		return nil
	}
	return home.Tx.Exec("UPDATE photos SET kind = '' WHERE item = ?", item.Key)
}

func indexPhoto(home *tree.Home, item tree.Item, info media.Info) error {
	kind, taken := "image", info.Taken
	if info.Format.IsVideo() {
		kind = "video"
	}
	if taken.Source == "" {
		taken = media.Capture{Time: time.Unix(0, item.ModifiedNS), Source: "modified"}
	}
	return home.Tx.Exec(`INSERT INTO photos (item, user, kind, taken, floating, utc_offset, source, width, height)
		VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
		ON CONFLICT DO UPDATE SET kind = ?3, taken = ?4, floating = ?5, utc_offset = ?6, source = ?7, width = ?8, height = ?9`,
		item.Key, home.Reach.User, kind, taken.Time.UnixMilli(), taken.Floating, taken.Offset, taken.Source, info.Width, info.Height)
}
