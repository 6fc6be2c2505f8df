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

// Progress draws a bar on a terminal, and nothing anywhere else. A transfer
// only touches its counters, so drawing never slows it.
type Progress struct {
	total, moved atomic.Int64
	waiting      atomic.Bool
	stop         func()
}

// Expect adds to the bytes that there are to move.
func (p *Progress) Expect(bytes int64) { p.total.Add(bytes) }

// Advance counts bytes that moved.
func (p *Progress) Advance(bytes int64) {
	p.moved.Add(bytes)
	p.waiting.Store(false)
}

// Waiting shows "reconnecting" until bytes move again.
func (p *Progress) Waiting(error) { p.waiting.Store(true) }

// Stop erases the bar. It is called once, before anything else is printed.
func (p *Progress) Stop() { p.stop() }

// NewProgress starts a bar. With piped, stdout holds the transfer's data.
func NewProgress(a *app.App, piped bool) *Progress {
	p := &Progress{stop: func() {}}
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

func (p *Progress) draw(terminal io.Writer, stopping <-chan struct{}) {
	// A median ignores the jump with which a resumed transfer begins.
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
