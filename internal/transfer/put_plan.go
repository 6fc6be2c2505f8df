package transfer

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/text/unicode/norm"

	"github.com/calternal/calternal/internal/failure"
)

// putPlanner walks a local tree in the order in which the server lists paths,
// so that it can read both sides in step and hold neither in memory.
type putPlanner struct {
	*Client
	send func(Upload) error
	// unfinished holds the stems of the state that earlier runs left.
	unfinished map[string]bool
	// unchecked holds the files that match the server's hash, until it has checked its copies.
	unchecked      []Upload
	uncheckedBytes int64

	// next reads the remote listing, and is nil past its end. ahead is the last
	// item that it gave.
	next  func() (File, error, bool)
	ahead File
}

// putEntry is one name in a local folder. It is small, since a folder's names
// must all be held to be sorted.
type putEntry struct {
	name string
	// key is its name on the server. A folder is visited twice: at that name, and
	// with a slash added for what it holds, because "a.txt" sorts between "a" and "a/b".
	key   string
	isDir bool
}

func readPutEntries(local string) (entries []putEntry, _ error) {
	folder, err := os.OpenFile(local, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	for {
		batch, err := folder.ReadDir(256)
		if errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			return nil, err
		}
		for _, entry := range batch {
			if !IsPartial(entry.Name()) {
				entries = append(entries, putEntry{entry.Name(), norm.NFC.String(entry.Name()), entry.IsDir()})
			}
		}
	}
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
	item.Base = Content{existing.SHA256, existing.Size}
	switch {
	case existing.IsFolder():
		return p.skip(item, folderInTheWay(item))
	case item.matches(ctx, existing):
		return p.same(ctx, item)
	case p.Session.DryRun():
		source, err := openSource(item.Local)
		if err != nil {
			return p.skip(item, err)
		}
		defer source.Close()
	}
	return p.send(item)
}

// dropStaleState removes the resume record of a run that was killed after its upload
// completed.
func (p *putPlanner) dropStaleState(item Upload) {
	if len(p.unfinished) == 0 {
		return
	}
	if stem, err := p.uploadStem(item); err == nil && p.unfinished[stem] {
		dropUploadState(stem)
	}
}

func (p *putPlanner) folder(ctx context.Context, item Upload, existing File) error {
	if existing.Kind != "" && !existing.IsFolder() {
		return p.skip(item, failure.New(failure.Conflict, "%q is a file on the server, so the folder cannot go there", item.Remote).
			WithHint("move that file away with 'calternal mv', or choose another name"))
	}
	entries, err := readPutEntries(item.Local)
	if err != nil {
		return p.skip(item, unreadableSource(err))
	}
	entries = p.arrange(item, entries)
	if len(entries) == 0 && !existing.IsFolder() {
		// The server creates a folder that is not empty when its content arrives.
		item.Folder = true
		return p.send(item)
	}
	folders := map[string]File{}
	for _, entry := range entries {
		name, inside := strings.CutSuffix(entry.key, "/")
		path := Join(item.Remote, name)
		child := Upload{Local: filepath.Join(item.Local, entry.name), Remote: path}
		switch {
		case inside:
			err = p.folder(ctx, child, folders[path])
			delete(folders, path)
		case entry.isDir:
			folders[path], err = p.remoteAt(path)
		default:
			err = p.leaf(ctx, child)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (p *putPlanner) leaf(ctx context.Context, item Upload) error {
	existing, err := p.remoteAt(item.Remote)
	if err != nil {
		return err
	}
	info, err := os.Lstat(item.Local)
	if err != nil {
		return p.skip(item, unreadableSource(err))
	}
	return p.file(ctx, item, info, existing)
}

// arrange puts a folder's entries in the order of their remote paths, and
// reports those that can have none.
func (p *putPlanner) arrange(folder Upload, entries []putEntry) []putEntry {
	// Of two spellings of one name, the server's own comes first, and is kept.
	respelt := func(e putEntry) int {
		if e.key == e.name {
			return 0
		}
		return 1
	}
	slices.SortFunc(entries, func(a, b putEntry) int {
		if a.key != b.key {
			return strings.Compare(a.key, b.key)
		}
		return cmp.Or(respelt(a)-respelt(b), strings.Compare(a.name, b.name))
	})

	kept := entries[:0]
	var insides []putEntry
	var last putEntry
	for _, entry := range entries {
		path := Join(folder.Remote, entry.key)
		var err error
		if refusal := CheckName(path, MaxPath); refusal != nil {
			err = failure.From(refusal).WithHint("rename it")
		} else if entry.key == last.key {
			err = failure.New(failure.Conflict, "%+q and %+q are one name on the server, and only the first was taken", last.name, entry.name).
				WithHint("rename one of them")
		}
		if err != nil {
			_ = p.skip(Upload{Local: filepath.Join(folder.Local, entry.name), Remote: path}, err)
			continue
		}
		if last, kept = entry, append(kept, entry); entry.isDir {
			insides = append(insides, putEntry{entry.name, entry.key + "/", true})
		}
	}
	kept = append(kept, insides...)
	slices.SortFunc(kept, func(a, b putEntry) int { return strings.Compare(a.key, b.key) })
	return kept
}
