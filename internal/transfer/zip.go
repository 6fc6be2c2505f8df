package transfer

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/failure"
)

// zipRestarts bounds how often a ZIP starts again, so that a folder which keeps
// changing cannot keep a download going for ever.
const zipRestarts = 3

// GetZip downloads remote files and folders as one ZIP to the file local; CatZip
// is for a pipe. A different file there is replaced only with replace, and only
// by a ZIP that has been verified. An empty remote path is the Home itself.
func (c *Client) GetZip(ctx context.Context, remotes []string, local string, replace bool) error {
	z := c.newZipStream(remotes)
	present, err := presentFile(local)
	if err != nil {
		return err
	}
	status := Created
	if present != nil || c.Session.DryRun() {
		if status, err = z.plan(ctx, local, present); err != nil {
			return err
		}
	}
	if status == Replaced && !replace {
		return errReplaceRefused(local)
	}
	if status != Unchanged && !c.Session.DryRun() {
		if err := z.save(ctx, local, present); err != nil {
			return err
		}
	}
	z.done(local, status)
	return nil
}

// CatZip writes remote files and folders as one ZIP to out. What was written
// cannot be taken back, so a source that changes meanwhile is a conflict.
func (c *Client) CatZip(ctx context.Context, remotes []string, out io.Writer) (err error) {
	z := c.newZipStream(remotes)
	if c.Session.DryRun() {
		_, err = z.plan(ctx, "-", nil)
	} else if err = z.fetch(ctx, out); RefusalCode(err) == "source_changed" {
		err = failure.New(failure.Conflict, "the source changed during the download, so the ZIP that was written is incomplete").
			WithHint("discard it, and run the command again")
	}
	if err == nil {
		z.done("-", Created)
	}
	return err
}

func (z *zipStream) done(local string, status Status) {
	z.Observer.Done(Outcome{Local: local, Remote: strings.Join(z.paths, ", "), Status: status, Size: z.size})
}

// plan says what a download would do to the file that is present, from the
// headers of a reply alone.
func (z *zipStream) plan(ctx context.Context, local string, present fs.FileInfo) (Status, error) {
	err := z.persist(ctx, func(func()) error {
		body, err := z.open(ctx)
		if err != nil {
			return err
		}
		return body.Close()
	})
	switch {
	case err != nil || present == nil:
		return Created, err
	case present.Size() != z.size:
		return Replaced, nil
	}
	file, err := os.Open(local)
	if err != nil {
		return Failed, err
	}
	defer file.Close()
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	if err := readAhead(ctx, file, z.size, writeAllTo(sum)); err != nil || sum.Sum32() != z.want {
		return Replaced, err
	}
	return Unchanged, nil
}

func (z *zipStream) save(ctx context.Context, local string, present fs.FileInfo) (err error) {
	to, err := openDestination(local, present)
	if err != nil {
		return err
	}
	defer to.Root.Close()
	p, err := openPartial(to)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Close()) }()

	z.begin = p.Restart
	if p.Tag != "" {
		z.revision, z.offset = p.Tag, p.Size
		if err := readAhead(ctx, p.Arrived(), p.Size, writeAllTo(z.sum)); err != nil {
			return err
		}
	}
	for restarts := 0; ; restarts++ {
		if err = z.fetch(ctx, p); err == nil {
			err = verifyZip(ctx, p.Arrived())
		}
		if err == nil {
			return p.Commit(time.Time{})
		}
		// A partial file that has grown past the ZIP's end is refused as invalid.
		changed := RefusalCode(err) == "source_changed"
		overlong := z.offset > 0 && RefusalCode(err) == "invalid_input"
		if !changed && !overlong && !errors.Is(err, errZipDamaged) {
			return err
		}
		if err := p.Truncate(0); err != nil {
			return err
		}
		if restarts == zipRestarts && changed {
			return failure.New(failure.Conflict, "the source changed %d times during the download", restarts+1).
				WithHint("try again when it is at rest, or use 'calternal get -r', which takes each file as it is")
		} else if restarts == zipRestarts {
			return err
		}
		z.rewind()
	}
}

// verifyZip reads every entry against its own checksum, as unpacking would.
func verifyZip(ctx context.Context, content *io.SectionReader) error {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return damagedZip(err)
	}
	for _, file := range archive.File {
		sum := crc32.NewIEEE()
		entry, err := file.Open()
		if err == nil {
			err = errors.Join(readAhead(ctx, entry, int64(file.UncompressedSize64), writeAllTo(sum)), entry.Close())
		}
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil || sum.Sum32() != file.CRC32 {
			return damagedZip(fmt.Errorf("%q %w", file.Name, errDamaged))
		}
	}
	return nil
}

// writeAllTo returns a callback for readAhead that writes to w.
func writeAllTo(w io.Writer) func([]byte) error {
	return func(data []byte) error {
		_, err := w.Write(data)
		return err
	}
}
