package transfer

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/calternal/calternal/internal/disk/filename"
	"github.com/calternal/calternal/internal/failure"
)

// getPlanner decides what each item of a remote folder needs.
type getPlanner struct {
	client        *Client
	remote, local string
	replace       bool
	// root is nil in a dry run whose target does not exist.
	root *os.Root
	// folders holds why each local folder cannot be used, or nil if it can.
	folders map[string]error
	// spellings holds the names that each local folder had at the start, and those
	// that this run has claimed, by the case-folded name.
	spellings map[spellingKey]*spellings
	// postponed holds the files whose names may collide with a download in flight.
	// They are fetched at the end, when oneByOne is set.
	postponed []File
	oneByOne  bool
}

type spellingKey struct{ folder, folded string }

type spellings struct {
	names []string
	// planned is set once a file with one of these names may be on its way.
	planned bool
}

func (p *getPlanner) spellingsOf(name string) *spellings {
	key := spellingKey{filepath.Dir(name), filename.Fold(filepath.Base(name))}
	if p.spellings[key] == nil {
		p.spellings[key] = &spellings{}
	}
	return p.spellings[key]
}

var errPostponed = errors.New("postponed")

func (c *Client) getFolder(ctx context.Context, remote, local string, replace bool) (err error) {
	p := &getPlanner{client: c, remote: remote, local: local, replace: replace, folders: map[string]error{".": nil}, spellings: map[spellingKey]*spellings{}}
	info, err := os.Stat(local)
	switch {
	case err == nil && !info.IsDir():
		return failure.New(failure.Conflict, "%q is a file, so it cannot become a folder", local).WithHint("choose another name")
	case err == nil || !c.Session.DryRun():
		if p.root, err = makeRoot(local); err != nil {
			return err
		}
		defer p.root.Close()
		p.list(".")
	}
	err = p.download(ctx, c.Walk(ctx, remote))
	// Once the other spelling has arrived, the disk itself shows whether it can hold both.
	p.oneByOne = true
	for _, file := range p.postponed {
		if err == nil {
			err = p.download(ctx, func(yield func(File, error) bool) { yield(file, nil) })
		}
	}
	return err
}

func (p *getPlanner) download(ctx context.Context, files iter.Seq2[File, error]) error {
	return p.client.Download(ctx, func(yield func(Wanted, error) bool) {
		for file, err := range files {
			var wanted *Wanted
			if err == nil {
				wanted, err = p.consider(ctx, file)
			}
			if err != nil {
				yield(Wanted{}, err)
				return
			}
			if wanted != nil && !yield(*wanted, nil) {
				return
			}
		}
	})
}

// consider returns the download that an item needs. It reports any other outcome
// itself, and fails only when the run must end.
func (p *getPlanner) consider(ctx context.Context, file File) (*Wanted, error) {
	to := Destination{Root: p.root}
	outcome := Outcome{Remote: file.Path, Status: Failed, Size: file.Size}
	relative, below := strings.CutPrefix(file.Path, Join(p.remote, ""))
	if !below {
		outcome.Err = failure.New(failure.Failed, "the server listed %q, which is not in %q", file.Path, p.remote)
	} else if to.Name, outcome.Err = LocalName(relative); outcome.Err == nil {
		outcome.Local = filepath.Join(p.local, to.Name)
		if file.IsFolder() {
			outcome.Err = p.folder(ctx, to.Name)
		} else if to.Replace, outcome.Err = p.present(ctx, to.Name); outcome.Err == nil {
			outcome.Status, outcome.Err = downloadStatus(ctx, file, outcome.Local, to.Replace, p.replace, func() (*os.File, error) { return p.root.Open(to.Name) })
		}
	}
	outcome.Err = filename.Explain(relative, outcome.Err)
	switch {
	case errors.Is(outcome.Err, errPostponed):
		p.postponed = append(p.postponed, file)
		return nil, nil
	case outcome.Err == nil && file.IsFolder():
		return nil, nil
	case outcome.Err != nil || p.client.Session.DryRun():
	case outcome.Status == Unchanged:
		to.dropPartial()
	default:
		return &Wanted{File: file, To: to}, nil
	}
	return nil, p.client.conclude(outcome)
}

// claim returns what is at name, or nil if it is free, and notes that this run
// uses that spelling. It fails if the disk treats name as another item's.
func (p *getPlanner) claim(ctx context.Context, name string) (info fs.FileInfo, err error) {
	known, base := p.spellingsOf(name), filepath.Base(name)
	if known.planned && !p.oneByOne {
		return nil, errPostponed
	}
	if p.root != nil {
		if info, err = p.root.Lstat(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	// A dry run has written nothing, so its disk cannot show a collision.
	if info != nil || p.client.Session.DryRun() && filename.UsuallyFoldsCase {
		if err := p.client.checkSpelling(ctx, Join(p.remote, filepath.ToSlash(name)), base, known.names); err != nil {
			return nil, err
		}
	}
	known.names = append(known.names, base)
	return info, nil
}

// present prepares a file's folder, and returns the regular file at its name, if any.
func (p *getPlanner) present(ctx context.Context, name string) (fs.FileInfo, error) {
	if err := p.folder(ctx, filepath.Dir(name)); err != nil {
		return nil, err
	}
	info, err := p.claim(ctx, name)
	if err != nil {
		return nil, err
	}
	if info != nil && !info.Mode().IsRegular() {
		return nil, p.inTheWay(name, info, "file")
	}
	p.spellingsOf(name).planned = true
	return info, nil
}

// folder makes a local folder and those above it. It follows no link, since one
// could make two remote names land on one file.
func (p *getPlanner) folder(ctx context.Context, name string) (err error) {
	if err, known := p.folders[name]; known {
		return err
	}
	defer func() {
		if !errors.Is(err, errPostponed) {
			p.folders[name] = err
		}
	}()
	if err := p.folder(ctx, filepath.Dir(name)); err != nil {
		return err
	}
	switch info, err := p.claim(ctx, name); {
	case err != nil:
		return err
	case info != nil && !info.IsDir():
		return p.inTheWay(name, info, "folder")
	case info != nil:
		p.list(name)
	case !p.client.Session.DryRun():
		return p.root.MkdirAll(name, 0o777)
	}
	return nil
}

func (p *getPlanner) inTheWay(name string, info fs.FileInfo, wanted string) error {
	what := "a file"
	switch {
	case info.IsDir():
		what = "a folder"
	case info.Mode()&fs.ModeSymlink != 0:
		what = "a symbolic link"
	case !info.Mode().IsRegular():
		what = "a special file"
	}
	return failure.New(failure.Conflict, "%q is %s here, but a %s on the server", filepath.Join(p.local, name), what, wanted).
		WithHint("move it out of the way")
}

// list notes how the names in an existing folder are spelled, and removes the
// temporary files of a killed run. If the folder cannot be read, its items fail later.
func (p *getPlanner) list(folder string) {
	dir, err := p.root.Open(folder)
	if err != nil {
		return
	}
	defer dir.Close()
	entries, _ := dir.Readdirnames(0)
	for _, entry := range entries {
		if name := filepath.Join(folder, entry); !IsLeftover(entry) {
			known := p.spellingsOf(name)
			known.names = append(known.names, entry)
		} else if !p.client.Session.DryRun() {
			_ = p.root.Remove(name)
		}
	}
}
