package transfer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/calternal/calternal/internal/failure"
)

// GetOptions say what Get may do.
type GetOptions struct {
	// Recursive lets the source be a folder.
	Recursive bool
	// Replace lets a local file with other content be replaced.
	Replace bool
}

// Get copies a remote file or folder to local, which names the copy itself
// unless it ends in a separator. It skips files that are identical already.
func (c *Client) Get(ctx context.Context, remote Remote, local string, o GetOptions) error {
	source, err := c.Stat(ctx, remote.Path)
	if err != nil {
		return err
	}
	if source.IsFolder() && !o.Recursive {
		return errIsFolder(remote)
	}
	if local, err = LocalFor(local, remote.Path, source.IsFolder()); err != nil {
		return err
	}
	if source.IsFolder() {
		return c.getFolder(ctx, source.Path, local, o.Replace)
	}
	return c.getFile(ctx, source, local, o.Replace)
}

func errIsFolder(remote Remote) error {
	return failure.New(failure.Usage, "%q is a folder", cmp.Or(remote.Path, "/")).
		WithHint("'calternal get -r' copies it to a local folder, and 'calternal get --zip' to a file or a pipe")
}

func (c *Client) getFile(ctx context.Context, file File, local string, replace bool) error {
	present, err := presentFile(local)
	if err != nil {
		return err
	}
	if present != nil {
		if err := c.checkSpelling(ctx, file.Path, filepath.Base(local), spellingsOf(local)); err != nil {
			return err
		}
	}
	status, err := downloadStatus(ctx, file, local, present, replace, func() (*os.File, error) { return os.Open(local) })
	if err != nil {
		return err
	}
	done := Outcome{Local: local, Remote: file.Path, Status: status, Size: file.Size}
	if c.Session.DryRun() {
		return c.conclude(done)
	}
	to, err := openDestination(local, present)
	if err != nil {
		return err
	}
	defer to.Root.Close()
	if status == Unchanged {
		to.dropPartial()
		return c.conclude(done)
	}
	c.Observer.Expect(file.Size)
	d := c.newDownloader()
	d.oneByOne = true
	return d.downloadAlone(ctx, Wanted{File: file, To: to})
}

// downloadStatus returns what downloading file would do to what is present at local.
func downloadStatus(ctx context.Context, file File, local string, present fs.FileInfo, replace bool, open func() (*os.File, error)) (Status, error) {
	if present == nil {
		return Created, nil
	}
	if present.Size() == file.Size {
		opened, err := open()
		if err != nil {
			return Failed, err
		}
		defer opened.Close()
		// Closing is what ends a long read when the user interrupts.
		defer context.AfterFunc(ctx, func() { _ = opened.Close() })()
		digest := sha256.New()
		if _, err := io.Copy(digest, opened); err != nil {
			return Failed, cmp.Or(ctx.Err(), err)
		}
		if hex.EncodeToString(digest.Sum(nil)) == file.SHA256 {
			return Unchanged, nil
		}
	}
	if !replace {
		return Failed, errReplaceRefused(local)
	}
	return Replaced, nil
}

// Cat writes remote files to out, one after another. It goes on after a cut
// connection. Bytes cannot be taken back, so it stops at the first failure, and
// a bad checksum is reported only after they were written.
func (c *Client) Cat(ctx context.Context, out io.Writer, remotes ...Remote) error {
	// A mistyped name is found before anything is written.
	files := make([]File, len(remotes))
	for i, remote := range remotes {
		var err error
		if files[i], err = c.Stat(ctx, remote.Path); err != nil {
			return err
		}
		if files[i].IsFolder() {
			return errIsFolder(remote)
		}
		if err := c.refuseDamaged(ctx, files[i]); err != nil {
			return err
		}
		c.Observer.Expect(files[i].Size)
	}
	for _, file := range files {
		f := &fetch{client: c, file: file, out: out}
		if !c.Session.DryRun() {
			if err := f.run(ctx); err != nil {
				return err
			}
		}
		c.Observer.Done(Outcome{Local: "-", Remote: file.Path, Status: Created, Size: f.file.Size})
	}
	return nil
}
