package transfer

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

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
	// spellings holds the names so far, by their case-folded form.
	spellings map[string][]string
}

func (c *Client) getFolder(ctx context.Context, remote, local string, replace bool) (err error) {
	p := &getPlanner{client: c, remote: remote, local: local, replace: replace, folders: map[string]error{".": nil}, spellings: map[string][]string{}}
	info, err := os.Stat(local)
	switch {
	case err == nil && !info.IsDir():
		return failure.New(failure.Conflict, "%q is a file, so it cannot become a folder", local).WithHint("choose another name")
	case err == nil || !c.Session.DryRun():
		if p.root, err = makeRoot(local); err != nil {
			return err
		}
		defer p.root.Close()
		p.sweep(".")
	}
	return c.Download(ctx, func(yield func(Wanted, error) bool) {
		for file, err := range c.Walk(ctx, remote) {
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
			outcome.Err = p.folder(to.Name)
		} else if to.Replace, outcome.Err = p.present(to.Name); outcome.Err == nil {
			outcome.Status, outcome.Err = judge(ctx, file, outcome.Local, to.Replace, p.replace, func() (*os.File, error) { return p.root.Open(to.Name) })
		}
	}
	switch {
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

// lstat returns nil for a free name.
func (p *getPlanner) lstat(name string) (fs.FileInfo, error) {
	if p.root == nil {
		return nil, nil
	}
	info, err := p.root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return info, err
}

// present readies a file's folder, and returns the regular file at its name, if any.
func (p *getPlanner) present(name string) (fs.FileInfo, error) {
	if err := p.folder(filepath.Dir(name)); err != nil {
		return nil, err
	}
	info, err := p.lstat(name)
	if err != nil {
		return nil, err
	}
	if info != nil && !info.Mode().IsRegular() {
		return nil, p.inTheWay(name, info, "file")
	}
	// Where case does not count, this may be a file that this run has dealt with
	// under another spelling. If that one has yet to land, it finds the name taken.
	folded := strings.ToLower(strings.ToUpper(name))
	for _, other := range p.spellings[folded] {
		if earlier, _ := p.lstat(other); info != nil && earlier != nil && os.SameFile(info, earlier) {
			return nil, failure.New(failure.Conflict, "%q and %q are the same file on this disk", other, name).
				WithHint("rename one of them with 'calternal mv'")
		}
	}
	p.spellings[folded] = append(p.spellings[folded], name)
	return info, nil
}

// folder makes a local folder and those above it. It follows no link, since one
// could make two remote names land on one file.
func (p *getPlanner) folder(name string) (err error) {
	if err, known := p.folders[name]; known {
		return err
	}
	defer func() { p.folders[name] = err }()
	if err := p.folder(filepath.Dir(name)); err != nil {
		return err
	}
	switch info, err := p.lstat(name); {
	case err != nil:
		return err
	case info != nil && !info.IsDir():
		return p.inTheWay(name, info, "folder")
	case info != nil:
		p.sweep(name)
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

// sweep removes the small files that a killed run had not placed yet. It is only
// tidying, so it cannot fail.
func (p *getPlanner) sweep(name string) {
	if p.client.Session.DryRun() {
		return
	}
	folder, err := p.root.Open(name)
	if err != nil {
		return
	}
	defer folder.Close()
	entries, _ := folder.Readdirnames(0)
	for _, entry := range entries {
		if IsLeftover(entry) {
			_ = p.root.Remove(filepath.Join(name, entry))
		}
	}
}
