package syncer_test

import (
	"testing"

	"github.com/calternal/calternal/internal/syncer"
)

// The random histories rarely reach this case.
func TestAPartialDownloadOfAMovedFileIsRemoved(t *testing.T) {
	sim := newSimulation(t, 1)
	c := sim.computers[0]
	sim.save(sim.home, "large", sim.newContent(4<<20), inPlace)
	c.client.Patience = 0
	sim.try(c, syncer.Options{}, injection{fault: cutReply, at: 1, route: filesRoute + "/content/"})
	if left := c.list(); len(left) == 0 || len(left.visible()) > 0 {
		t.Fatalf("the cut left %s, and not a part of the file", sim.show(left))
	}
	sim.move(sim.home, "large", "renamed")
	sim.run(c)
}
