package syncer_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
	"github.com/calternal/calternal/internal/syncer"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

var (
	seeds     = flag.Int("seeds", 6, "random histories for each property")
	firstSeed = flag.Int("seed", 1, "the first history's seed")
	rounds    = flag.Int("rounds", 20, "rounds of edits and runs in each history")
)

// simulation is two computers and the real server, with a record of the edits made on
// each.
type simulation struct {
	*testing.T
	random    *rand.Rand
	home      homeSide
	computers []*computer

	// written holds every version that a user saved, and discarded those that a user
	// replaced or deleted somewhere. The server must keep those in stored.
	written, discarded, stored map[version]bool
	labels                     map[version]string
	made                       int
	outside                    []string

	traceLock sync.Mutex
	trace     []string
}

func newSimulation(t *testing.T, seed int) *simulation {
	sim := &simulation{T: t, random: rand.New(rand.NewPCG(uint64(seed), 0)), home: homeSide{servertest.Start(t)},
		written: map[version]bool{}, discarded: map[version]bool{}, stored: map[version]bool{},
		labels: map[version]string{aFolder: "/", versionOf(nil): "empty"}}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("repeat with -seed %d -seeds 1 -rounds %d; what happened:\n%s", seed, *rounds, strings.Join(sim.trace, "\n"))
		}
	})
	sim.computers = []*computer{sim.newComputer("laptop"), sim.newComputer("desktop")}
	return sim
}

func eachSeed(t *testing.T, test func(*simulation)) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			test(newSimulation(t, seed))
		})
	}
}

// All three sides change at once, and most runs meet a fault.
func TestNoHistoryLosesAVersion(t *testing.T) {
	eachSeed(t, func(sim *simulation) {
		for range *rounds {
			for range sim.random.IntN(5) {
				sim.edit(sim.anySide())
			}
			sim.passTime()
			if c := oneOf(sim, sim.computers...); sim.random.IntN(3) == 0 {
				sim.run(c)
			} else {
				sim.runWithFault(c)
			}
		}
		final := sim.converge()
		kept := sim.home.kept()
		for v := range sim.stored {
			if !kept[v] {
				sim.Errorf("%s is neither present nor restorable", sim.label(v))
			}
		}
		// A wrongly deleted version would still be in the history or the Trash, so this checks
		// the final files.
		for v := range sim.written {
			if !sim.discarded[v] && !final.holds(v) {
				sim.Errorf("nobody replaced or deleted %s, and it is not in %s", sim.label(v), sim.show(final))
			}
		}
	})
}

// When one side changes at a time there is one right result: no conflict copy,
// nothing brought back, and nothing left behind.
func TestChangesOnOneSideArriveExactly(t *testing.T) {
	eachSeed(t, func(sim *simulation) {
		for range *rounds / 2 {
			s := sim.anySide()
			for range 1 + sim.random.IntN(6) {
				sim.edit(s)
			}
			want := s.list()
			sim.passTime()
			if c, ok := s.(*computer); ok {
				sim.run(c)
			}
			for _, c := range sim.computers {
				if side(c) != s {
					sim.run(c)
				}
				sim.wantLayout(c, want)
			}
			sim.wantLayout(sim.home, want)
		}
		sim.converge()
	})
}

func (sim *simulation) anySide() side {
	return oneOf[side](sim, sim.computers[0], sim.computers[1], sim.home)
}

// passTime sometimes ends a client's process, expires every cursor that is
// behind, or lets the files grow old enough for their stamps to be trusted.
func (sim *simulation) passTime() {
	switch sim.random.IntN(8) {
	case 0, 1, 2:
		c := oneOf(sim, sim.computers...)
		sim.logf("%s: restart", c)
		c.restart()
	case 3:
		sim.logf("server: prune the change log")
		sim.home.Write(func(tx *store.Tx) error {
			_, err := tree.PruneLog(tx, tx.Now().Add(time.Hour), 1<<20)
			return err
		})
	case 4:
		time.Sleep(60 * time.Millisecond)
	}
}

// run is a run that nothing disturbs, and so must leave its two sides equal.
func (sim *simulation) run(c *computer) runResult {
	sim.Helper()
	before := c.list()
	sim.logf("%s: run with %s", c, sim.show(before))
	c.client.Patience = time.Minute
	a := sim.try(c, syncer.Options{}, injection{})
	if a.err == nil && a.Guard != nil {
		sim.logf("%s: resume after: %s", c, a.Guard.Message)
		if a.Guard.Reason != syncer.MassDeletion || a.writes > 0 {
			sim.Fatalf("%s is guarded after %d writes: %+v", c, a.writes, a.Guard)
		}
		sim.wantLayout(c, before)
		a = sim.try(c, syncer.Options{Resume: true}, injection{})
	}
	if a.err != nil || a.Failed > 0 || a.Guard != nil {
		sim.Fatalf("an undisturbed run of %s ended with the error %v, %d failures and the guard %+v", c, a.err, a.Failed, a.Guard)
	}
	sim.wantLayout(c, sim.home.list())
	for _, p := range before.visible() {
		if before[p] != aFolder {
			sim.stored[before[p]] = true
		}
	}
	return a
}

// runWithFault runs with one injected fault. The run may fail, but may remove from the
// disk only what the server can restore.
func (sim *simulation) runWithFault(c *computer) {
	before := c.list()
	sim.logf("%s: faulty run with %s", c, sim.show(before))
	c.client.Patience = oneOf(sim, 0, 0, time.Minute)
	o := injection{at: 1 + sim.random.IntN(1+sim.random.IntN(6)), skipGets: sim.random.IntN(3) > 0, fault: oneOf(sim,
		cutBefore, cutAfter, cutAfter, cutReply, serverError, cancelBefore, cancelAfter, editBefore, editBefore, editAfter, editAfter)}
	o.meanwhile = func() {
		sim.wantNoLoss(c, before)
		sim.editPending(c)
		for range sim.random.IntN(4) {
			sim.edit(oneOf[side](sim, c, c, sim.anySide()))
		}
		if other := oneOf(sim, sim.computers...); other != c {
			sim.run(other)
		}
		before = c.list()
	}
	a := sim.try(c, syncer.Options{}, o)
	sim.logf("%s: ended with %v", c, a.err)
	if a.Guard != nil && a.Guard.Reason != syncer.MassDeletion {
		sim.Fatalf("a fault guarded %s: %+v", c, a.Guard)
	}
	if !a.injected && (a.err != nil || a.Failed > 0) {
		sim.Fatalf("an undisturbed run of %s ended with the error %v and %d failures", c, a.err, a.Failed)
	}
	sim.wantNoLoss(c, before)
}

// wantNoLoss requires that the server has each version that has left the disk, and
// adds it to stored.
func (sim *simulation) wantNoLoss(c *computer, before layout) {
	now := c.list()
	var kept map[version]bool
	for p, v := range before {
		if !sim.written[v] || sim.stored[v] || now.holds(v) {
			continue
		}
		if kept == nil {
			kept = sim.home.kept()
		}
		if !kept[v] {
			sim.Fatalf("%s lost %s from %q, and the server never had it", c, sim.label(v), p)
		}
		sim.stored[v] = true
	}
}

// converge brings all sides in step, after which a run must do nothing.
func (sim *simulation) converge() layout {
	first, second := sim.computers[0], sim.computers[1]
	sim.run(first)
	sim.run(second)
	sim.run(first)
	final := sim.home.list()
	for _, c := range sim.computers {
		c.restart()
		if a := sim.run(c); len(a.Items) > 0 || a.writes > 0 {
			sim.Fatalf("%s still had %d things to do, with %d writes", c, len(a.Items), a.writes)
		}
		sim.wantLayout(c, final)
	}
	for p, v := range final {
		if v != aFolder && !sim.written[v] {
			sim.Errorf("nobody wrote what %q holds", p)
		}
	}
	return final
}

func (sim *simulation) wantLayout(s side, want layout) {
	sim.Helper()
	got, want := s.list(), maps.Clone(want)
	maps.DeleteFunc(got, func(p string, v version) bool {
		same := want[p] == v
		if same {
			delete(want, p)
		}
		return same
	})
	if len(got)+len(want) > 0 {
		sim.Fatalf("%s has %s in place of %s", s, sim.show(got), sim.show(want))
	}
}

func (sim *simulation) label(v version) string { return cmp.Or(sim.labels[v], string(v)) }

func (sim *simulation) show(l layout) string {
	var entries []string
	for _, p := range l.paths() {
		entries = append(entries, p+"="+sim.label(l[p]))
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

func describeItem(item syncer.Item) string {
	text := fmt.Sprintf("%s %q", item.Action, item.Path)
	if item.From != "" {
		text += fmt.Sprintf(" from %q", item.From)
	}
	if item.Err != nil {
		text += " failed: " + item.Err.Error()
	}
	return text
}

// logf adds to the trace, which is printed only if the test fails.
func (sim *simulation) logf(format string, args ...any) {
	sim.traceLock.Lock()
	defer sim.traceLock.Unlock()
	sim.trace = append(sim.trace, fmt.Sprintf(format, args...))
}
