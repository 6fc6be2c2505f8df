package notes

import (
	"bytes"
	"cmp"
	"context"
	"io"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/transfer"
)

// oneFile observes the transfer of a single file, and shows no progress.
type oneFile struct{ err error }

func (*oneFile) Expect(int64)                    {}
func (*oneFile) Advance(int64)                   {}
func (*oneFile) Waiting(error)                   {}
func (o *oneFile) Done(outcome transfer.Outcome) { o.err = outcome.Err }

// download writes a Note's file to out. If the Note has changed since it was
// found, out gets the newer file, and saving with n's etag is a conflict.
func download(ctx context.Context, a *app.App, n note, out io.Writer) error {
	client, err := a.Transfers(&oneFile{})
	if err != nil {
		return err
	}
	// A dry run only plans a transfer, so the file is fetched with a read action,
	// which does run.
	reader := *a.Invoker()
	reader.DryRun = false
	client.Session = invoke.NewSession(a.Registry, reader)
	return client.Cat(ctx, out, transfer.Remote{Path: n.Path})
}

func read(ctx context.Context, a *app.App, n note) ([]byte, error) {
	if n.Size > maxText {
		return nil, failure.New(failure.InvalidInput, "%q is larger than %d MiB, the most that this command takes", n.Path, maxText>>20).
			WithHint("use 'calternal get' and 'calternal put'")
	}
	var file bytes.Buffer
	err := download(ctx, a, n, &file)
	return file.Bytes(), err
}

// upload makes a local file the revision after old, or a new Note if old has no etag.
func upload(ctx context.Context, a *app.App, old note, local string, size int64) (note, error) {
	var observer oneFile
	client, err := a.Transfers(&observer)
	if err != nil {
		return note{}, err
	}
	err = client.Upload(ctx, func(_ context.Context, send func(transfer.Upload) error) error {
		return send(transfer.Upload{Local: local, Remote: old.Path, Replaces: old.ETag, Size: size})
	}, transfer.UploadOptions{})
	if err = cmp.Or(err, observer.err); err != nil {
		return note{}, err
	}
	// The file is saved, whatever this lookup finds. Only the etag of our own revision
	// is returned, since that of a later one would let its holder overwrite it unseen.
	saved, err := find(ctx, a, cmp.Or(old.ID, "/"+old.Path))
	if err != nil || saved.Revision != old.Revision+1 {
		saved = note{ID: cmp.Or(old.ID, saved.ID), Title: old.Title, Path: old.Path, Size: size}
	}
	return saved, nil
}
