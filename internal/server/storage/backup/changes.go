package backup

import (
	"cmp"
	"context"
	"errors"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/calternal/calternal/internal/disk/backupdir"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/check"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// SendChanges takes a snapshot for the backup folder that made request, and writes what
// that lacks. If it fails before it has written anything, it returns the error. Later the
// reply ends by giving the cause, too.
func SendChanges(ctx context.Context, from check.Checker, request io.Reader, w io.Writer, flush func() error) error {
	sender, err := backupdir.NewSender(request, flushingWriter{w, flush})
	if errors.Is(err, backupdir.ErrBadRequest) {
		return fault.Invalidf("%v", err)
	} else if err != nil {
		return err
	}
	ctx, stop := heartbeat(ctx, sender.Wait)
	defer func() { _ = stop() }() // in case of a panic
	c := changes{sender: sender}
	s, err := take(ctx, from, func(s *Snapshot) error { return c.spoolDatabase(ctx, s) })
	if err == nil {
		defer s.Close()
		err = c.send(ctx, s)
	}
	if err = cmp.Or(stop(), err); err == nil {
		return sender.Finish(c.snapshot)
	}
	if sender.Begun() {
		_ = sender.Fail(publicCause(err)) // err says more than a failure to report it
	}
	return err
}

type changes struct {
	sender   *backupdir.Sender
	snapshot backupdir.Snapshot
}

// spoolDatabase writes to a scratch file, so that a slow client holds no transaction open.
// Meanwhile it makes the checks that a restore would, and verifies the content in the database.
func (c *changes) spoolDatabase(ctx context.Context, s *Snapshot) (err error) {
	data := s.from.Data
	dump, w := io.Pipe()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		err := data.Scan(ctx, func(tx *store.Tx) (err error) {
			if c.snapshot.Source, err = store.Value[string](tx, "SELECT id FROM users ORDER BY key LIMIT 1"); err != nil {
				return err
			}
			return cmp.Or(s.note(tx), tx.Dump(w, "mail_accounts.password"))
		})
		w.CloseWithError(err)
		return err
	})
	group.Go(func() (err error) {
		c.snapshot.Database, c.snapshot.Bytes, err = c.sender.SpoolDatabase(roomWriter{data, s.database}, dump)
		dump.CloseWithError(err)
		return err
	})
	group.Go(func() error { return data.Scan(ctx, (*store.Tx).CheckRows) })
	group.Go(func() error { return s.from.Open(ctx) })
	return group.Wait()
}

func (c *changes) send(ctx context.Context, s *Snapshot) (err error) {
	if _, err := s.database.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if err := c.sender.Send(s.database); err != nil {
		return err
	}
	hashes := make([]backupdir.ID, len(s.named))
	var lacking int64
	for i, file := range s.named {
		if err := hashes[i].UnmarshalText([]byte(file.Hash)); err != nil {
			return err
		}
		if c.snapshot.Bytes += file.Size; !c.sender.Has(hashes[i]) {
			lacking += file.Size
		}
	}
	if err := c.sender.Expect(lacking); err != nil {
		return err
	}
	var bad []string
	for i, file := range s.named {
		intact, err := c.sender.SendFile(hashes[i], file.Size, func() (io.ReadCloser, error) { return s.blobs.Open(file.Hash) })
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if !intact {
			bad = append(bad, file.Hash)
		}
	}
	c.snapshot.CreatedAt, c.snapshot.Format, c.snapshot.Blobs = s.takenAt, store.Version, len(s.named)
	c.snapshot.Damaged, err = s.from.Recheck(ctx, bad)
	return err
}

type flushingWriter struct {
	io.Writer
	flush func() error
}

func (w flushingWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	return n, cmp.Or(err, w.flush())
}

// roomWriter stops short of the disk's reserve.
type roomWriter struct {
	data *store.Store
	io.Writer
}

func (w roomWriter) Write(p []byte) (int, error) {
	if err := w.data.Room(int64(len(p))); err != nil {
		return 0, err
	}
	return w.Writer.Write(p)
}
