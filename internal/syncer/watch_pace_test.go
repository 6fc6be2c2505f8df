package syncer

import (
	"testing"
	"time"

	"github.com/calternal/calternal/internal/disk/stamp"
)

func TestABusyFileIsReadAtItsPaceAndItsLastStateSoonAfter(t *testing.T) {
	now := time.Unix(1e9, 0)
	p := newPacer(func() time.Time { return now })
	large, reads := stamp.Stamp{Size: 5 * paceRate}, 0
	for range 274 {
		now, large.Changed = now.Add(100*time.Millisecond), now.UnixNano()
		if p.hold("note", stamp.Stamp{Size: 4096, Changed: large.Changed}) {
			t.Fatal("a small file was held")
		}
		wasHeld := p.hold("large", large)
		if _, held := p.endRun(); held != wasHeld {
			t.Fatal("a held file has no turn")
		} else if !held {
			reads++
		}
	}
	if reads != 6 {
		t.Errorf("it was read %d times in 27 s, want once in 5 s", reads)
	}
	p.hold("large", large)
	wait, _ := p.endRun()
	if now = now.Add(wait); wait > 1250*time.Millisecond || p.hold("large", large) {
		t.Errorf("its last state is still held after %v", wait)
	}
}

func TestAHeldFileIsLeftAloneOnBothSides(t *testing.T) {
	a, b := newFixtures(t, contents{"busy.db": "1", "plan.md": "old"})
	edited := contents{"busy.db": "22", "plan.md": "new"}
	a.write(edited)
	a.want(a.run(Options{hold: func(name string, _ stamp.Stamp) bool { return name == "busy.db" }}), Counts{Uploaded: 1})
	a.want(a.sync(), Counts{Uploaded: 1})
	b.sync()
	b.wantFiles(edited)
}
