package app

import (
	"context"

	"github.com/calternal/calternal/internal/textfile"
)

// ReadText reads a text file of at most limit bytes; "-" is stdin. It returns
// when ctx ends, so that Ctrl-C also works while a terminal or pipe is silent.
func (a *App) ReadText(ctx context.Context, name string, limit int64) ([]byte, error) {
	type outcome struct {
		text []byte
		err  error
	}
	done := make(chan outcome, 1)
	go func() {
		text, err := a.readText(name, limit)
		done <- outcome{text, err}
	}()
	select {
	case read := <-done:
		return read.text, read.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (a *App) readText(name string, limit int64) ([]byte, error) {
	if name == "-" {
		return textfile.Read(a.Stdin, limit)
	}
	return textfile.ReadFile(name, limit)
}
