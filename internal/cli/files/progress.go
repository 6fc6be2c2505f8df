package files

import (
	"io"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/output"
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
	if !output.IsTerminal(a.Stderr) || piped && output.IsTerminal(a.Stdout) || a.Verbose || a.DryRun || a.Getenv("TERM") == "dumb" {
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
	// A median ignores the one leap with which a resumed transfer begins.
	rate := decor.MovingAverageSpeed(decor.SizeB1024(0), "% .1f  ", decor.NewMedian())
	left := decor.MovingAverageETA(decor.ET_STYLE_GO, decor.NewMedian(), nil)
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
		mpb.AppendDecorators(rate, left, decor.Name(" left"), state))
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
			// The echo of Ctrl-C has moved the cursor, and erasing starts from there.
			_, _ = io.WriteString(terminal, "\r")
			return
		}
	}
}
