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

// A world is two computers and the real server, and a record of what people did there.
type world struct {
	*testing.T
	random    *rand.Rand
	home      homeSide
	computers []*computer

	// written is every version that a person saved, and givenUp those that one
	// replaced or deleted somewhere. The server must keep those in stored.
	written, givenUp, stored map[version]bool
	labels                   map[version]string
	made                     int
	outside                  []string

	storyLock sync.Mutex
	story     []string
}

func newWorld(t *testing.T, seed int) *world {
	w := &world{T: t, random: rand.New(rand.NewPCG(uint64(seed), 0)), home: homeSide{servertest.Start(t)},
		written: map[version]bool{}, givenUp: map[version]bool{}, stored: map[version]bool{},
		labels: map[version]string{aFolder: "/", versionOf(nil): "empty"}}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("repeat with -seed %d -seeds 1 -rounds %d; what happened:\n%s", seed, *rounds, strings.Join(w.story, "\n"))
		}
	})
	w.computers = []*computer{w.newComputer("laptop"), w.newComputer("desktop")}
	return w
}

func eachWorld(t *testing.T, test func(*world)) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			test(newWorld(t, seed))
		})
	}
}

// All three sides change at once, and most runs meet a mishap.
func TestNoHistoryLosesAVersion(t *testing.T) {
	eachWorld(t, func(w *world) {
		for range *rounds {
			for range w.random.IntN(5) {
				w.edit(w.anySide())
			}
			w.passTime()
			if c := oneOf(w, w.computers...); w.random.IntN(3) == 0 {
				w.run(c)
			} else {
				w.suffer(c)
			}
		}
		final := w.converge()
		kept := w.home.kept()
		for v := range w.stored {
			if !kept[v] {
				w.Errorf("%s is neither present nor restorable", w.label(v))
			}
		}
		// History and the Trash would excuse a wrong deletion, so this asks for more.
		for v := range w.written {
			if !w.givenUp[v] && !final.holds(v) {
				w.Errorf("nobody replaced or deleted %s, and it is not in %s", w.label(v), w.show(final))
			}
		}
	})
}

// When one side changes at a time there is one right result: no conflict copy,
// nothing brought back, and nothing left behind.
func TestChangesOnOneSideArriveExactly(t *testing.T) {
	eachWorld(t, func(w *world) {
		for range *rounds / 2 {
			s := w.anySide()
			for range 1 + w.random.IntN(6) {
				w.edit(s)
			}
			want := s.look()
			w.passTime()
			if c, ok := s.(*computer); ok {
				w.run(c)
			}
			for _, c := range w.computers {
				if side(c) != s {
					w.run(c)
				}
				w.wantLayout(c, want)
			}
			w.wantLayout(w.home, want)
		}
		w.converge()
	})
}

func (w *world) anySide() side { return oneOf[side](w, w.computers[0], w.computers[1], w.home) }

// passTime sometimes ends a client's process, expires every cursor that is
// behind, or lets the files grow old enough for their stamps to be trusted.
func (w *world) passTime() {
	switch w.random.IntN(8) {
	case 0, 1, 2:
		c := oneOf(w, w.computers...)
		w.logf("%s: restart", c)
		c.restart()
	case 3:
		w.logf("server: prune the change log")
		w.home.Write(func(tx *store.Tx) error {
			_, err := tree.PruneLog(tx, tx.Now().Add(time.Hour), 1<<20)
			return err
		})
	case 4:
		time.Sleep(60 * time.Millisecond)
	}
}

// run is a run that nothing disturbs, and so must leave its two sides equal.
func (w *world) run(c *computer) attempt {
	w.Helper()
	before := c.look()
	w.logf("%s: run with %s", c, w.show(before))
	c.client.Patience = time.Minute
	a := w.try(c, syncer.Options{}, ordeal{})
	if a.err == nil && a.Guard != nil {
		w.logf("%s: resume after: %s", c, a.Guard.Message)
		if a.Guard.Reason != syncer.MassDeletion || a.writes > 0 {
			w.Fatalf("%s is guarded after %d writes: %+v", c, a.writes, a.Guard)
		}
		w.wantLayout(c, before)
		a = w.try(c, syncer.Options{Resume: true}, ordeal{})
	}
	if a.err != nil || a.Failed > 0 || a.Guard != nil {
		w.Fatalf("an undisturbed run of %s ended with the error %v, %d failures and the guard %+v", c, a.err, a.Failed, a.Guard)
	}
	w.wantLayout(c, w.home.look())
	for _, p := range before.visible() {
		if before[p] != aFolder {
			w.stored[before[p]] = true
		}
	}
	return a
}

// suffer is a run with a mishap. It may fail, but may remove from the disk only
// what the server can give back.
func (w *world) suffer(c *computer) {
	before := c.look()
	w.logf("%s: faulty run with %s", c, w.show(before))
	c.client.Patience = oneOf(w, 0, 0, time.Minute)
	o := ordeal{at: 1 + w.random.IntN(1+w.random.IntN(6)), skipGets: w.random.IntN(3) > 0, mishap: oneOf(w,
		cutBefore, cutAfter, cutAfter, cutReply, serverError, cancelBefore, cancelAfter, editBefore, editBefore, editAfter, editAfter)}
	o.meanwhile = func() {
		w.wantNoLoss(c, before)
		w.editDisputed(c)
		for range w.random.IntN(4) {
			w.edit(oneOf[side](w, c, c, w.anySide()))
		}
		if other := oneOf(w, w.computers...); other != c {
			w.run(other)
		}
		before = c.look()
	}
	a := w.try(c, syncer.Options{}, o)
	w.logf("%s: ended with %v", c, a.err)
	if a.Guard != nil && a.Guard.Reason != syncer.MassDeletion {
		w.Fatalf("a mishap guarded %s: %+v", c, a.Guard)
	}
	if !a.struck && (a.err != nil || a.Failed > 0) {
		w.Fatalf("an undisturbed run of %s ended with the error %v and %d failures", c, a.err, a.Failed)
	}
	w.wantNoLoss(c, before)
}

// wantNoLoss records that the server owes each version that has left the disk.
func (w *world) wantNoLoss(c *computer, before layout) {
	now := c.look()
	var kept map[version]bool
	for p, v := range before {
		if !w.written[v] || w.stored[v] || now.holds(v) {
			continue
		}
		if kept == nil {
			kept = w.home.kept()
		}
		if !kept[v] {
			w.Fatalf("%s lost %s from %q, and the server never had it", c, w.label(v), p)
		}
		w.stored[v] = true
	}
}

// converge brings all sides in step, after which a run must do nothing.
func (w *world) converge() layout {
	first, second := w.computers[0], w.computers[1]
	w.run(first)
	w.run(second)
	w.run(first)
	final := w.home.look()
	for _, c := range w.computers {
		c.restart()
		if a := w.run(c); len(a.Items) > 0 || a.writes > 0 {
			w.Fatalf("%s still had %d things to do, with %d writes", c, len(a.Items), a.writes)
		}
		w.wantLayout(c, final)
	}
	for p, v := range final {
		if v != aFolder && !w.written[v] {
			w.Errorf("nobody wrote what %q holds", p)
		}
	}
	return final
}

func (w *world) wantLayout(s side, want layout) {
	w.Helper()
	got, want := s.look(), maps.Clone(want)
	maps.DeleteFunc(got, func(p string, v version) bool {
		same := want[p] == v
		if same {
			delete(want, p)
		}
		return same
	})
	if len(got)+len(want) > 0 {
		w.Fatalf("%s has %s in place of %s", s, w.show(got), w.show(want))
	}
}

func (w *world) label(v version) string { return cmp.Or(w.labels[v], string(v)) }

func (w *world) show(l layout) string {
	var entries []string
	for _, p := range l.paths() {
		entries = append(entries, p+"="+w.label(l[p]))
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

// logf adds to the story, which is told only if the test fails.
func (w *world) logf(format string, args ...any) {
	w.storyLock.Lock()
	defer w.storyLock.Unlock()
	w.story = append(w.story, fmt.Sprintf(format, args...))
}
