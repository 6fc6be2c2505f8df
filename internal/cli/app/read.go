package app

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/textfile"
)

// ReadText reads a text file of at most limit bytes; "-" is stdin. Like ReadBytes,
// it wraps its errors with Unreadable.
func (a *App) ReadText(ctx context.Context, name string, limit int64) ([]byte, error) {
	return read(ctx, name, func() ([]byte, error) {
		if name == "-" {
			return textfile.Read(a.Stdin, limit)
		}
		return textfile.ReadFile(name, limit)
	})
}

// ReadBytes reads the first limit bytes of a file, unchanged; "-" is stdin.
func (a *App) ReadBytes(ctx context.Context, name string, limit int64) ([]byte, error) {
	return read(ctx, name, func() ([]byte, error) {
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

func read(ctx context.Context, name string, all func() ([]byte, error)) ([]byte, error) {
	data, err := Interruptible(ctx, all)
	if err != nil {
		return nil, Unreadable(ctx, name, err)
	}
	return data, nil
}

// Unreadable returns the failure for an input file that cannot be read, or the
// error of ctx after an interrupt.
func Unreadable(ctx context.Context, name string, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	hint := failure.From(err).Hint
	if errors.Is(err, textfile.ErrTooLarge) {
		hint = "send less in one call"
	}
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		err, hint = path.Err, "check the file's name"
	}
	return failure.New(failure.InvalidInput, "cannot read %s: %w", FileLabel(name), err).WithHint("%s", hint)
}

// FileLabel names a file, or "-", in a message.
func FileLabel(name string) string {
	if name == "-" {
		return "stdin"
	}
	return name
}

// Interruptible returns when ctx ends, so that Ctrl-C also works while a
// terminal or pipe is silent.
func Interruptible(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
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
