package transfer

import (
	"context"
	"errors"
	"io/fs"
	"iter"

	"golang.org/x/sync/errgroup"

	"github.com/calternal/calternal/internal/failure"
)

// downloadsAtOnce is how many packs and large files are in flight.
const downloadsAtOnce = 6

// Wanted is one remote file and where it is to land.
type Wanted struct {
	File File
	To   Destination
}

// Download fetches files as they are yielded, and tells the Observer what became
// of each. It returns only a failure that concerns them all, or that of the
// plan; what was planned before that still arrives. A file that has changed on
// the server since it was listed is fetched as it is now.
func (c *Client) Download(ctx context.Context, plan iter.Seq2[Wanted, error]) (planErr error) {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(downloadsAtOnce)
	var pack []Wanted
	var packed int64
	flush := func() {
		if files := pack; len(files) > 0 {
			group.Go(func() error { return c.downloadPack(running, files) })
		}
		pack, packed = nil, 0
	}
	for w, err := range plan {
		if planErr = err; err != nil || running.Err() != nil {
			break
		}
		if c.Session.DryRun() {
			c.Observer.Done(w.outcome(nil))
			continue
		}
		c.Observer.Expect(w.File.Size)
		if w.File.Size > downPackFile {
			group.Go(func() error { return c.downloadAlone(running, w) })
			continue
		}
		if pack, packed = append(pack, w), packed+w.File.Size; len(pack) == downPackFiles || packed >= downPackBytes {
			flush()
		}
	}
	flush()
	if err := group.Wait(); err != nil {
		return err
	}
	if planErr == nil {
		return ctx.Err()
	}
	return planErr
}

func (w Wanted) outcome(err error) Outcome {
	outcome := Outcome{Local: w.To.path(), Remote: w.File.Path, Status: Created, Size: w.File.Size, File: w.File, Err: err}
	// The system's error would name the partial file, which the user does not know.
	if local, ok := errors.AsType[*fs.PathError](err); ok && failure.From(err).Hint == "" && failure.Is(err, failure.Failed) {
		outcome.Err = failure.New(failure.Failed, "cannot write %q: %w", outcome.Local, local.Err).
			WithHint("mend that and run the same command again; it goes on from what has arrived")
	}
	if err != nil {
		outcome.Status = Failed
	} else if w.To.Replace != nil {
		outcome.Status = Replaced
	}
	return outcome
}

// conclude reports an item, unless its failure is one that ends the run.
func (c *Client) conclude(outcome Outcome) error {
	if endsDownloads(outcome.Err) {
		return outcome.Err
	}
	c.Observer.Done(outcome)
	return nil
}

// endsDownloads reports a failure that every other item would meet too.
func endsDownloads(err error) bool {
	return passing(err) || diskRefuses(err) || errors.Is(err, context.DeadlineExceeded) ||
		failure.Is(err, failure.Unauthenticated) || failure.Is(err, failure.Interrupted)
}

// downloadAlone fetches one file through its partial file.
func (c *Client) downloadAlone(ctx context.Context, w Wanted) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	f := &fetch{client: c, file: w.File}
	err := f.toFile(ctx, w.To)
	c.Observer.Expect(f.offset - f.file.Size)
	w.File = f.file
	return c.conclude(w.outcome(err))
}

func (f *fetch) toFile(ctx context.Context, to Destination) (err error) {
	p, err := openPartial(to)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	f.out, f.rewind = p, func() error { return p.Restart(f.file.SHA256) }
	if p.Tag == f.file.SHA256 && p.Size > 0 {
		err = f.resume(ctx, p)
	} else {
		err = f.restart()
	}
	if err == nil {
		err = f.run(ctx)
	}
	if err != nil {
		return err
	}
	return p.Commit(f.file.ModifiedAt)
}

// resume adds the bytes that an earlier run left to the checksum, so that damage to
// them is detected too.
func (f *fetch) resume(ctx context.Context, p *partial) error {
	// The checksum comes with a reply, so one byte at least must be asked for.
	if err := p.Truncate(max(0, min(p.Size, f.file.Size-1))); err != nil {
		return err
	}
	return readAhead(ctx, p.Arrived(), p.Size, func(data []byte) error {
		f.count(data)
		return nil
	})
}
