package syncer_test

import (
	"testing"

	"github.com/calternal/calternal/internal/syncer"
)

// Few random histories come upon this.
func TestThePartOfAFileThatHasGoneIsRemoved(t *testing.T) {
	w := newWorld(t, 1)
	c := w.computers[0]
	w.save(w.home, "large", w.newContent(4<<20), inPlace)
	c.client.Patience = 0
	w.try(c, syncer.Options{}, ordeal{mishap: cutReply, at: 1, route: filesRoute + "/content/"})
	if left := c.look(); len(left) == 0 || len(left.visible()) > 0 {
		t.Fatalf("the cut left %s, and not a part of the file", w.show(left))
	}
	w.move(w.home, "large", "renamed")
	w.run(c)
}
