//go:build linux

package faulttest

import (
	"errors"
	"flag"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"
)

var (
	kills = flag.Int("kills", defaultKills(), "how often to kill the server")
	seed  = flag.Uint64("seed", 1, "chooses when the faults come")
)

func defaultKills() int {
	if !large() {
		return 8
	}
	return 200
}

func TestAKillLosesNoAcknowledgedWriteAndHalvesNone(t *testing.T) {
	t.Parallel()
	c := newAPIClient(t)
	streams := c.streams()
	random := rand.New(rand.NewPCG(*seed, 0))
	var unanswered int
	for round := range *kills {
		c.writeUntilKilled(streams, 1+random.Int64N(24), time.Duration(random.Int64N(int64(4*time.Millisecond))))
		if round%4 == 3 {
			// This one dies as it starts, perhaps while it recovers.
			starting, err := c.StartServer(t.Context(), "data")
			check(t, err)
			time.Sleep(time.Duration(random.Int64N(int64(30 * time.Millisecond))))
			c.Kill(starting)
		}
		c.server = c.Serve()
		for _, s := range streams {
			// The write that was under way may have been stored, though never answered.
			stored := s.count()
			if stored != s.acknowledged && stored != s.acknowledged+1 {
				t.Fatalf("after kill %d, %s: %d were acknowledged, and %d are there", round+1, s.name, s.acknowledged, stored)
			}
			unanswered += stored - s.acknowledged
			s.acknowledged = stored
		}
	}
	t.Logf("%d kills left %d writes stored but not answered", *kills, unanswered)
	c.finish(streams)
}

// writeUntilKilled kills the server a delay after it has acknowledged some writes.
func (c *apiClient) writeUntilKilled(streams []*stream, writes int64, delay time.Duration) {
	var acknowledged atomic.Int64
	victim := c.server.Process
	failures := writeAll(streams, func() {
		if acknowledged.Add(1) == writes {
			time.AfterFunc(delay, func() { _ = victim.Kill() }) // c.Kill checks how it ended
		}
	})
	c.Kill(c.server)
	for _, err := range failures {
		if errors.Is(err, errRefused) {
			c.Fatalf("%v\n%s", err, c.server.Stderr)
		}
	}
}

// finish requires that every stream works again, and that the data folder is consistent.
func (c *apiClient) finish(streams []*stream) {
	for _, s := range streams {
		for range 3 { // No stream has more kinds of write than this.
			check(c.T, s.write(s.acknowledged))
			s.acknowledged++
		}
		if stored := s.count(); stored != s.acknowledged {
			c.Errorf("%s: %d were acknowledged, and %d are there", s.name, s.acknowledged, stored)
		}
		if s.finish != nil {
			s.finish(s.acknowledged)
		}
		c.Logf("%s: %d", s.name, s.acknowledged)
	}
	c.Kill(c.server)
	c.checkInvariants()
}
