package syncer

import (
	"maps"
	"sync"
	"time"

	"github.com/calternal/calternal/internal/disk/stamp"
)

// A file that keeps changing is read and sent at most once in the time that its size takes
// at paceRate bytes a second, and at least every rescanEvery. It goes sooner once it has
// been left alone for a quarter of that time.
const paceRate = 4 << 20

func paceOf(size int64) time.Duration {
	return time.Duration(min(float64(size)/paceRate, rescanEvery.Seconds()) * float64(time.Second))
}

// pacer keeps busy files out of a watch's runs until their turn.
type pacer struct {
	now func() time.Time

	mu    sync.Mutex
	files map[string]pacedFile
	// due is when the first file that was held has its turn. It is zero if none was.
	due time.Time
}

type pacedFile struct {
	// read is the version that a run last read, and seen the newest that one has found.
	read, seen     stamp.Stamp
	readAt, seenAt time.Time
}

func newPacer(now func() time.Time) *pacer { return &pacer{now: now, files: map[string]pacedFile{}} }

// hold is a scan.Hold.
func (p *pacer) hold(path string, version stamp.Stamp) bool {
	pace := paceOf(version.Size)
	if pace <= quietTime {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	now, file := p.now(), p.files[path]
	if version == file.read {
		return false
	}
	if version != file.seen {
		file.seen, file.seenAt = version, now
	}
	wait := min(file.readAt.Add(pace).Sub(now), file.seenAt.Add(pace/4).Sub(now))
	if wait <= 0 {
		file.read, file.readAt = version, now
	} else if turn := now.Add(wait); p.due.IsZero() || turn.Before(p.due) {
		p.due = turn
	}
	p.files[path] = file
	return wait > 0
}

// endRun returns how long it is until a file that the run held has its turn, if it held any.
func (p *pacer) endRun() (wait time.Duration, held bool) {
	now, due := p.now(), p.due
	p.due = time.Time{}
	maps.DeleteFunc(p.files, func(_ string, file pacedFile) bool { return now.Sub(file.readAt) > rescanEvery })
	return due.Sub(now), !due.IsZero()
}
