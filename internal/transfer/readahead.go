package transfer

import (
	"context"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/calternal/calternal/internal/failure"
)

// A few small buffers keep both sides busy, and stay in the processor's cache.
const readAheadBuffers, readAheadSize = 4, 256 << 10

// readAhead reads exactly size bytes, and passes them to use in another goroutine so
// that reading continues meanwhile. Bytes that were read before a failure are still
// passed on, and a buffer is passed on without waiting for it to fill.
func readAhead(ctx context.Context, r io.Reader, size int64, use func([]byte) error) error {
	free, full := make(chan []byte, readAheadBuffers), make(chan []byte, readAheadBuffers)
	for range readAheadBuffers {
		free <- make([]byte, min(size, readAheadSize))
	}
	group, using := errgroup.WithContext(ctx)
	group.Go(func() error {
		for data := range full {
			if err := use(data); err != nil {
				return err
			}
			free <- data[:cap(data)]
		}
		return nil
	})
	var err error
	for size > 0 && err == nil {
		select {
		case buffer := <-free:
			var n int
			n, err = r.Read(buffer[:min(size, int64(len(buffer)))])
			size -= int64(n)
			full <- buffer[:n]
		case <-using.Done():
			err = using.Err()
		}
	}
	close(full)
	if failed := group.Wait(); failed != nil || size == 0 {
		return failed
	}
	return endedEarly(err)
}

// endedEarly turns a premature io.EOF into an error that is retried.
func endedEarly(err error) error {
	if err == io.EOF { //nolint:errorlint // Any other end is classified already.
		return failure.New(failure.Unavailable, "the reply ended before the file did").WithHint("try again")
	}
	return err
}
