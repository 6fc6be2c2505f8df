package backup

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/format/damage"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/blob"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// These errors say that a backup lacks what was asked for.
var (
	ErrNoUser = errors.New("has no such user")
	ErrNoPath = errors.New("has nothing at that path")
)

// Entry is a file or folder in a backup.
type Entry struct {
	// Path is relative to the path that was asked for, and "" for that itself.
	Path     string
	IsFolder bool
	Modified time.Time
	SHA256   string
	Size     int64
	// Copy writes a file's content. It fails with ErrDamaged before any wrong byte.
	Copy func(io.Writer) error
}

// Selection picks the entries to extract.
type Selection func(*store.Tx) ([]Entry, error)

// AtPath selects what a user, or the owner for "", had at and below a path, parents first.
// The path "" is their whole Home.
func AtPath(user, path string) Selection {
	return func(tx *store.Tx) ([]Entry, error) {
		key, err := store.Value[int64](tx, "SELECT key FROM users WHERE iif(?1 = '', role = 'owner', name = ?1)", user)
		if err != nil {
			return nil, store.OrElse(err, ErrNoUser)
		}
		items, err := store.All(tx, (*tree.Item).Fields, "SELECT "+tree.Columns+` FROM items i WHERE user = ?1 AND trashed_at IS NULL
			AND (?2 IN ('', path) OR path > ?2 || '/' AND path < ?2 || '0') ORDER BY path`, key, path)
		var entries []Entry
		if path == "" {
			entries = append(entries, Entry{IsFolder: true})
		}
		for _, item := range items {
			entries = append(entries, Entry{
				Path: strings.TrimPrefix(string(item.Path)[len(path):], "/"), IsFolder: item.Kind == tree.Folder,
				Modified: time.Unix(0, item.ModifiedNS), SHA256: item.Content.Hash, Size: item.Content.Size,
			})
		}
		if err == nil && len(entries) == 0 {
			err = ErrNoPath
		}
		return entries, err
	}
}

// ContentOf selects the content that damaged files should have, once each.
func ContentOf(items []damage.AffectedFile) Selection {
	return func(*store.Tx) (entries []Entry, _ error) {
		seen := map[string]bool{}
		for _, item := range items {
			if !seen[item.SHA256] {
				seen[item.SHA256], entries = true, append(entries, Entry{SHA256: item.SHA256, Size: item.Size})
			}
		}
		return entries, nil
	}
}

func (e *Entry) content() tree.Content {
	return tree.Content{Info: blob.Info{Hash: e.SHA256, Size: e.Size}}
}

// Extract passes use each selected entry. It unpacks the database, and only the blobs that
// those need, into a temporary folder inside scratch, or the system's own for "".
func Extract(ctx context.Context, from Source, scratch string, selection Selection, use func(Entry) error) (err error) {
	dir, err := os.MkdirTemp(scratch, ".calternal-restore-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := from.database(ctx, filepath.Join(dir, store.DatabaseFile)); err != nil {
		return err
	}
	// An upgrade's Go steps only derive rows, and reading content needs none of them.
	data, err := openRestored(ctx, dir, nil, func(*store.Tx) error { return nil })
	if err != nil {
		return err
	}
	defer data.Close()

	var entries []Entry
	needed := map[string]bool{}
	err = data.Read(ctx, func(tx *store.Tx) (err error) {
		entries, err = selection(tx)
		for _, entry := range entries {
			files, _ := tree.FilesOf(tx, entry.content()) // Copy reports content that is not there
			for _, file := range files {
				needed[file.Hash] = true
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	_, _, err = from.blobs(ctx, func(hash string) bool { return needed[hash] }, func(hash string, content io.Reader) error {
		return save(filepath.Join(dir, blob.Name(hash)), content)
	})
	stored := tree.New(blob.New(dir))
	for i := 0; i < len(entries) && err == nil; i++ {
		entries[i].Copy = func(w io.Writer) error { return copyContent(ctx, data, stored, entries[i].content(), w) }
		err = use(entries[i])
	}
	return err
}

func copyContent(ctx context.Context, data *store.Store, stored *tree.Tree, content tree.Content, w io.Writer) error {
	var r *tree.Reader
	err := data.Read(ctx, func(tx *store.Tx) (err error) {
		r, err = stored.Home(tx, tree.Reach{}).Open(tree.Item{Content: content})
		return err
	})
	if err == nil {
		defer r.Close()
		_, err = io.Copy(w, contextReader{ctx, r})
	}
	if fault.Is(err, fault.Damaged) {
		return ErrDamaged
	}
	return err
}
