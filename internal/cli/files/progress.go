package files

import (
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/calternal/calternal/internal/cli/app"
)

// A transfer that ends before the first refresh never shows a bar.
const refresh = 200 * time.Millisecond

// progress draws a bar on a terminal, and nothing anywhere else. A transfer
// only touches its counters, so drawing never slows it.
type progress struct {
	total, moved atomic.Int64
	waiting      atomic.Bool
	stop         func()
}

func (p *progress) Expect(bytes int64) { p.total.Add(bytes) }

func (p *progress) Advance(bytes int64) {
	p.moved.Add(bytes)
	p.waiting.Store(false)
}

func (p *progress) Waiting(error) { p.waiting.Store(true) }

func newProgress(a *app.App, piped bool) *progress {
	p := &progress{stop: func() {}}
	if !isTerminal(a.Stderr) || piped && isTerminal(a.Stdout) || a.Verbose || a.DryRun || a.Getenv("TERM") == "dumb" {
		return p
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	p.stop = func() { close(stopping); <-stopped }
	go func() {
		defer close(stopped)
		select {
		case <-time.After(refresh):
			p.draw(a.Stderr, stopping)
		case <-stopping:
		}
	}()
	return p
}

func (p *progress) draw(terminal io.Writer, stopping <-chan struct{}) {
	const recent = 30 // refreshes that the rate is averaged over
	state := decor.Any(func(decor.Statistics) string {
		if p.waiting.Load() {
			return "  reconnecting"
		}
		return ""
	})
	container := mpb.New(mpb.WithOutput(terminal), mpb.WithRefreshRate(refresh))
	defer container.Wait()
	bar := container.AddBar(0,
		mpb.PrependDecorators(decor.CountersKibiByte("% .1f / % .1f")),
		mpb.AppendDecorators(decor.EwmaSpeed(decor.SizeB1024(0), "% .1f  ", recent), decor.EwmaETA(decor.ET_STYLE_GO, recent), decor.Name(" left"), state))
	defer bar.Abort(true)

	ticker := time.NewTicker(refresh)
	defer ticker.Stop()
	for {
		moved := p.moved.Load()
		bar.SetTotal(max(p.total.Load(), moved+1), false)
		bar.EwmaSetCurrent(moved, refresh)
		select {
		case <-ticker.C:
		case <-stopping:
			return
		}
	}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
