package transfer

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/calternal/calternal/internal/failure"
)

// PutOptions say how Put works.
type PutOptions struct {
	UploadOptions
	// Recursive allows a folder.
	Recursive bool
}

// Put copies a local file or folder to the Home. It skips a file whose content
// is already there and intact, replaces a different one by the revision that it saw, and
// removes nothing. It follows local if that is a symbolic link, and none below it.
func (c *Client) Put(ctx context.Context, local string, remote Remote, options PutOptions) error {
	info, err := os.Stat(local)
	if err != nil {
		return unreadableSource(err)
	}
	if info.Mode()&fs.ModeNamedPipe != 0 {
		return c.putNamedPipe(ctx, local, remote, options.UploadOptions)
	}
	if info.IsDir() && !options.Recursive {
		return failure.New(failure.Usage, "%q is a folder", local).WithHint("add -r to upload it with all that it holds")
	}
	path := remote.Path
	// As with cp, "folder/." stands for what the folder holds.
	if name := filepath.Base(local); name != "." && name != ".." && name != string(filepath.Separator) {
		path = remote.For(name)
	}
	existing, err := c.putTarget(ctx, path)
	if err != nil {
		return err
	}
	var unfinished map[string]bool
	if !c.Session.DryRun() {
		unfinished = c.sweepUploadStates()
	}
	return c.Upload(ctx, func(ctx context.Context, send func(Upload) error) error {
		p := &putPlanner{Client: c, send: send, unfinished: unfinished}
		if err := p.root(ctx, Upload{Local: local, Remote: path}, info, existing); err != nil {
			return err
		}
		return p.checkSame(ctx)
	}, options.UploadOptions)
}

// PutPipe stores all that pipe gives as one file. Outcomes call the pipe name.
// A dry run does not read it.
func (c *Client) PutPipe(ctx context.Context, name string, pipe io.Reader, remote Remote, options UploadOptions) error {
	if remote.Into {
		return failure.New(failure.Usage, "a pipe has no name to give its copy").WithHint("end REMOTE with the file's name, not with /")
	}
	existing, err := c.putTarget(ctx, remote.Path)
	if err != nil {
		return err
	}
	item := Upload{Local: name, Remote: remote.Path, Replaces: existing.ETag}
	if existing.IsFolder() {
		return folderInTheWay(item)
	}
	if c.Session.DryRun() {
		c.Observer.Done(item.outcome(nil))
		return nil
	}
	return c.newUploader(options).sendPipe(ctx, item, pipe)
}

// putNamedPipe uploads from a named pipe, such as a shell's <(command).
func (c *Client) putNamedPipe(ctx context.Context, local string, remote Remote, options UploadOptions) error {
	pipe, fill := io.Pipe()
	defer pipe.Close()
	if !c.Session.DryRun() {
		// Opening waits for a writer, and must not hold up an interrupt.
		go func() {
			file, err := os.Open(local)
			if err == nil {
				defer file.Close()
				_, err = io.Copy(fill, file)
			}
			fill.CloseWithError(err)
		}()
	}
	return c.PutPipe(ctx, local, pipe, remote, options)
}

// putTarget returns what is at path, or the zero File.
func (c *Client) putTarget(ctx context.Context, path string) (File, error) {
	if err := c.Session.WillWrite(ctx); err != nil {
		return File{}, err
	}
	existing, err := c.Stat(ctx, path)
	if ServerLacks(err) {
		return File{}, nil
	}
	return existing, err
}

func folderInTheWay(item Upload) error {
	return failure.New(failure.Conflict, "%q is a folder on the server", item.Remote).
		WithHint("to put a file into it, write %s/", item.Remote)
}

// matches reports whether a remote file has the content of the item's. It reads the local
// file unless the sizes differ, since times are not reliable. It reports false for an
// unreadable file, whose upload then gives the error.
func (item *Upload) matches(ctx context.Context, remote File) bool {
	return remote.SHA256 != "" && remote.Size == item.Size && item.hash(ctx) == nil && item.SHA256 == remote.SHA256
}
