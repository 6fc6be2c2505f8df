package api_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/storage/blob"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

func TestReindexVisitsEveryReadableFileOfAnOlderFolder(t *testing.T) {
	data, err := store.Open(t.Context(), t.TempDir(), store.Options{Create: true})
	if err != nil {
		t.Fatal(err)
	}
	defer data.Close()
	files := tree.New(blob.New(data.Dir()))
	var indexed []string
	index := func(home *tree.Home, item tree.Item) error {
		text, err := home.Read(item, 4)
		if err == nil {
			indexed = append(indexed, fmt.Sprintf("%d %s %s", home.Reach.User, item.Path, text))
		}
		return err
	}
	areas := []api.Area{{Migrations: []api.Migration{api.Reindex(store.Version-1, "already done", index), api.Reindex(store.Version, "indexing", index)}}}
	var progress string
	err = data.Write(t.Context(), func(tx *store.Tx) error {
		for i, text := range []string{"live", strings.Repeat("lost", tree.MaxInline), "trashed"} {
			_, addErr := auth.AddUser(tx, fmt.Sprint("user", i), auth.Member)
			home := files.Home(tx, tree.WholeHome(int64(i+1)))
			content, stageErr := home.Stage([]byte(text))
			item, err := home.Create("a/b", content, time.Now())
			if err == nil && text == "trashed" {
				_, err = home.Trash(item.ID, home.ETag(item))
			}
			if err := errors.Join(addErr, stageErr, err, os.RemoveAll(filepath.Join(data.Dir(), "blobs"))); err != nil {
				return err
			}
		}
		return api.Migrate(store.Upgrade{Tx: tx, From: store.Version - 1, Progress: func(step string, done, total int) {
			progress = fmt.Sprintf("%s %d/%d", step, done, total)
		}}, files, areas)
	})
	if err != nil || !slices.Equal(indexed, []string{"1 a/b live", "3 a/b tras"}) || progress != "indexing 3/3" {
		t.Errorf("indexed %q, ending at %q: %v", indexed, progress, err)
	}
}
