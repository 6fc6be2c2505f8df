package backup

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/check"
)

const (
	heartbeatEvery = 3 * time.Second
	commentKey     = "comment"
	failedPrefix   = "failed: "
)

// Send takes a backup and writes it. Copying a large database can outlast the
// timeouts of clients and proxies, so meanwhile it writes and flushes comments.
// If the copy fails after one, a last comment gives the cause; before one,
// nothing has been written.
func Send(ctx context.Context, from check.Checker, w io.Writer, flush func() error) error {
	begun := false
	comment := func(text string) error {
		begun = true
		return errors.Join(writeComment(tar.NewWriter(w), text), flush())
	}
	copying, stop := heartbeat(ctx, func() error { return comment("copying the database") })
	defer func() { _ = stop() }() // in case of a panic
	snapshot, err := Take(copying, from)
	if err == nil {
		defer snapshot.Close()
	}
	if err := cmp.Or(stop(), err); err != nil {
		if begun {
			_ = comment(failedPrefix + publicCause(err)) // err says more than a failure to report it
		}
		return err
	}
	return snapshot.Stream(ctx, w, flush)
}

func writeComment(archive *tar.Writer, text string) error {
	err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeXGlobalHeader, PAXRecords: map[string]string{commentKey: text}})
	return errors.Join(err, archive.Flush())
}

// heartbeat calls beat at intervals, until it fails or stop is called. Then the
// context ends, and stop returns the failure.
func heartbeat(ctx context.Context, beat func() error) (_ context.Context, stop func() error) {
	ctx, cancel := context.WithCancel(ctx)
	var beating sync.WaitGroup
	var err error
	beating.Go(func() {
		defer cancel()
		for err == nil {
			select {
			case <-ctx.Done():
				return
			case <-time.After(heartbeatEvery):
				err = beat()
			}
		}
	})
	return ctx, func() error {
		cancel()
		beating.Wait()
		return err
	}
}

// publicCause reveals no more than an error reply would.
func publicCause(err error) string {
	known, ok := errors.AsType[*fault.Error](err)
	if !ok {
		return "its log says why"
	}
	if hint, ok := known.Details["hint"]; ok {
		return fmt.Sprintf("%s; %v", known.Message, hint)
	}
	return known.Message
}
