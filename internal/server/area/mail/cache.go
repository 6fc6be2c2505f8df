package mail

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Downloads are kept only so that the next range need not fetch them again.
const (
	downloadsKept = 4
	downloadTTL   = time.Hour
)

// cache is an account's folder of derived files.
type cache string

func cacheOf(data *store.Store, account string) cache {
	return cache(filepath.Join(data.Dir(), "cache", "mail", account))
}

func digest(name string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(name)))[:32] }

func (c cache) index(mailbox string) string {
	return filepath.Join(string(c), digest(mailbox)+".index")
}

func (c cache) downloads() string { return filepath.Join(string(c), "downloads") }

// trim removes expired downloads, and all but the newest few. A file that cannot be
// removed, as on Windows while it is open, is tried again next time.
func (c cache) trim() {
	entries, _ := os.ReadDir(c.downloads())
	var files []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, file := range files {
		if i >= downloadsKept && filepath.Ext(file.Name()) != partialSuffix || time.Since(file.ModTime()) > downloadTTL {
			_ = os.Remove(filepath.Join(c.downloads(), file.Name()))
		}
	}
}

// prune removes old downloads, and the files of accounts that are gone.
func prune(ctx context.Context, b *api.Backend) error {
	folders, _ := os.ReadDir(string(cacheOf(b.Store, ""))) // there is none until mail is read
	var accounts []string
	err := b.Store.Read(ctx, func(tx *store.Tx) (err error) {
		accounts, err = store.All(tx, store.Column[string], "SELECT id FROM mail_accounts")
		return err
	})
	if err != nil {
		return err
	}
	for _, folder := range folders {
		if c := cacheOf(b.Store, folder.Name()); slices.Contains(accounts, folder.Name()) {
			c.trim()
		} else {
			err = errors.Join(err, os.RemoveAll(string(c)))
		}
	}
	return err
}
