package app

import (
	"context"
	"io"
	"os"

	"github.com/calternal/calternal/internal/textfile"
)

// ReadText reads a text file of at most limit bytes; "-" is stdin.
func (a *App) ReadText(ctx context.Context, name string, limit int64) ([]byte, error) {
	return interruptible(ctx, func() ([]byte, error) {
		if name == "-" {
			return textfile.Read(a.Stdin, limit)
		}
		return textfile.ReadFile(name, limit)
	})
}

// ReadBytes reads the first limit bytes of a file, unchanged; "-" is stdin.
func (a *App) ReadBytes(ctx context.Context, name string, limit int64) ([]byte, error) {
	return interruptible(ctx, func() ([]byte, error) {
		if name == "-" {
			return io.ReadAll(io.LimitReader(a.Stdin, limit))
		}
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		return io.ReadAll(io.LimitReader(file, limit))
	})
}

// interruptible returns when ctx ends, so that Ctrl-C also works while a
// terminal or pipe is silent.
func interruptible(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
	type outcome struct {
		data []byte
		err  error
	}
	done := make(chan outcome, 1)
	go func() {
		data, err := read()
		done <- outcome{data, err}
	}()
	select {
	case got := <-done:
		return got.data, got.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
