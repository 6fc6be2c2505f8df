package transfer

import (
	"cmp"
	"context"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/calternal/calternal/internal/failure"
)

// The server's limits on a name and a path, in bytes.
const longestRemoteName, longestRemotePath = 255, 1024

// putPlanner walks a local tree in the order in which the server lists paths,
// so that it can read both sides in step and hold neither in memory.
type putPlanner struct {
	*Client
	send func(Upload) error

	// next reads the remote listing, and is nil past its end. ahead is the last
	// item that it gave.
	next  func() (File, error, bool)
	ahead File
}

// putEntry is one name in a local folder.
type putEntry struct {
	fs.DirEntry
	// key is its remote path. A folder is visited twice: at its path, and with a
	// slash added for what it holds, because "a.txt" sorts between "a" and "a/b".
	key string
}

func (p *putPlanner) root(ctx context.Context, item Upload, info fs.FileInfo, existing File) error {
	if !info.IsDir() {
		return p.file(ctx, item, info, existing)
	}
	if existing.IsFolder() {
		next, stop := iter.Pull2(p.Walk(ctx, item.Remote))
		defer stop()
		p.next = next
	}
	return p.folder(ctx, item, existing)
}

// remoteAt returns the item at path, or the zero File. Paths must come in order.
func (p *putPlanner) remoteAt(path string) (File, error) {
	for p.next != nil && p.ahead.Path < path {
		file, err, ok := p.next()
		if err != nil {
			return File{}, err
		}
		if p.ahead = file; !ok {
			p.next = nil
		}
	}
	if p.ahead.Path != path {
		return File{}, nil
	}
	return p.ahead, nil
}

// skip reports an item that cannot be uploaded. The walk goes on.
func (p *putPlanner) skip(item Upload, reason error) error {
	// Outcomes become JSON, which cannot carry other bytes.
	item.Local, item.Remote = strings.ToValidUTF8(item.Local, "\uFFFD"), strings.ToValidUTF8(item.Remote, "\uFFFD")
	p.Observer.Done(item.outcome(reason))
	return nil
}

func (p *putPlanner) file(ctx context.Context, item Upload, info fs.FileInfo, existing File) error {
	if err := checkRegular(info.Mode()); err != nil {
		return p.skip(item, err)
	}
	item.Size, item.Replaces = info.Size(), existing.ETag
	switch {
	case existing.IsFolder():
		return p.skip(item, folderInTheWay(item))
	case holdsSame(ctx, item.Local, item.Size, existing):
		p.Observer.Done(Outcome{Local: item.Local, Remote: item.Remote, Status: Unchanged, Size: item.Size})
		return nil
	case p.Session.DryRun():
		source, err := openSource(item.Local)
		if err != nil {
			return p.skip(item, err)
		}
		defer source.Close()
	}
	return p.send(item)
}

func (p *putPlanner) folder(ctx context.Context, item Upload, existing File) error {
	if existing.Kind != "" && !existing.IsFolder() {
		return p.skip(item, failure.New(failure.Conflict, "%q is a file on the server, so the folder cannot go there", item.Remote).
			WithHint("move that file away with 'calternal mv', or choose another name"))
	}
	names, err := os.ReadDir(item.Local)
	if err != nil {
		return p.skip(item, unreadableSource(err))
	}
	entries := p.arrange(item, names)
	if len(entries) == 0 && !existing.IsFolder() {
		// Any other folder comes into being with what it holds.
		item.Folder = true
		return p.send(item)
	}
	folders := map[string]File{}
	for _, entry := range entries {
		path, inside := strings.CutSuffix(entry.key, "/")
		child := Upload{Local: filepath.Join(item.Local, entry.Name()), Remote: path}
		switch {
		case inside:
			err = p.folder(ctx, child, folders[path])
			delete(folders, path)
		case entry.IsDir():
			folders[path], err = p.remoteAt(path)
		default:
			err = p.leaf(ctx, child, entry)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (p *putPlanner) leaf(ctx context.Context, item Upload, entry putEntry) error {
	existing, err := p.remoteAt(item.Remote)
	if err != nil {
		return err
	}
	info, err := entry.Info()
	if err != nil {
		return p.skip(item, unreadableSource(err))
	}
	return p.file(ctx, item, info, existing)
}

// arrange puts a folder's entries in the order of their remote paths, and
// reports those that can have none.
func (p *putPlanner) arrange(folder Upload, names []fs.DirEntry) []putEntry {
	names = slices.DeleteFunc(names, func(name fs.DirEntry) bool { return IsPartial(name.Name()) })
	entries := make([]putEntry, len(names))
	for i, name := range names {
		entries[i] = putEntry{name, Join(folder.Remote, name.Name())}
	}
	// Of two spellings of one name, the server's own comes first, and is kept.
	respelt := func(e putEntry) int {
		if e.key[strings.LastIndexByte(e.key, '/')+1:] == e.Name() {
			return 0
		}
		return 1
	}
	slices.SortFunc(entries, func(a, b putEntry) int {
		if a.key != b.key {
			return strings.Compare(a.key, b.key)
		}
		return cmp.Or(respelt(a)-respelt(b), strings.Compare(a.Name(), b.Name()))
	})

	kept := make([]putEntry, 0, len(entries))
	var last putEntry
	for _, entry := range entries {
		err := checkRemotePath(entry.key)
		if err == nil && entry.key == last.key {
			err = failure.New(failure.Conflict, "%+q and %+q are one name on the server, and only the first was taken", last.Name(), entry.Name()).
				WithHint("rename one of them")
		}
		if err != nil {
			_ = p.skip(Upload{Local: filepath.Join(folder.Local, entry.Name()), Remote: entry.key}, err)
			continue
		}
		if last, kept = entry, append(kept, entry); entry.IsDir() {
			kept = append(kept, putEntry{entry.DirEntry, entry.key + "/"})
		}
	}
	slices.SortFunc(kept, func(a, b putEntry) int { return strings.Compare(a.key, b.key) })
	return kept
}

// checkRemotePath foresees the server's refusal of a path's last name, so that
// a dry run shows it, and a folder is reported once and not for each file in it.
func checkRemotePath(path string) error {
	var reason string
	switch name := path[strings.LastIndexByte(path, '/')+1:]; {
	case !utf8.ValidString(name):
		reason = "is not UTF-8"
	case strings.ContainsFunc(name, unicode.IsControl):
		reason = "has a control character"
	case strings.Contains(name, `\`):
		reason = "has a backslash"
	case len(name) > longestRemoteName || len(path) > longestRemotePath:
		reason = "makes the path too long"
	default:
		return nil
	}
	return failure.New(failure.InvalidInput, "the server cannot hold this name: it %s", reason).WithHint("rename it")
}
