//go:build unix

package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/syncer/scan"
	"github.com/calternal/calternal/internal/testkit/faultproxy"
)

// paired is the pair's name, and that of its folder on every side.
const paired = "paired"

// A syncTrial is a computer whose runs are killed, a server process, and
// another computer that is left in peace.
type syncTrial struct {
	*crashTrial
	other *trial
	// whole is every version that was saved.
	whole []string
}

func newSyncTrial(t *testing.T) *syncTrial {
	t.Parallel()
	s := &syncTrial{crashTrial: newCrashTrial(t, crashJob{}, false)}
	s.other = &trial{T: t, dir: t.TempDir(), token: s.token, url: s.url}
	for _, computer := range []*trial{s.trial, s.other} {
		computer.run("sync", "add", paired, paired, "--name", paired)
	}
	return s
}

func syncRun() []string { return []string{"sync", "run", paired} }

// synced is every file in a computer's folder, hidden ones too, except the marker.
func (tr *trial) synced() sums {
	found := tr.local(paired)
	delete(found, scan.MarkerName)
	return found
}

func (s *syncTrial) save(computer *trial, folder string, seed int, sizes map[string]int) sums {
	written := computer.write(folder, seed, sizes)
	s.whole = slices.AppendSeq(s.whole, maps.Values(written))
	return written
}

func (tr *trial) syncStatus(path string) gjson.Result {
	tr.Helper()
	return gjson.Get(tr.run("sync", "status", paired, "--json"), path)
}

// wantSettled requires want here and on the server, and that a run does nothing.
func (s *syncTrial) wantSettled(want sums) {
	s.Helper()
	s.same(s.synced(), want)
	s.same(s.remote(paired), want)
	const position = "/api/v1/changes/position"
	before := gjson.GetBytes(s.fetch(position), "cursor").Str
	s.run(syncRun()...)
	if after := gjson.GetBytes(s.fetch(position), "cursor").Str; after != before || before == "" {
		s.Errorf("a run with nothing to do moved the change log from %q to %q", before, after)
	}
	s.same(s.synced(), want)
}

// diverge gives the next run every kind of work in both directions, in a new
// folder, and returns what must come of it. Its conflict is apart: the copy
// has a name that the run chooses.
func (s *syncTrial) diverge(round int) (want sums, conflicting string) {
	top := fmt.Sprintf("%02d/", round)
	sizes := map[string]int{top + "both.md": 100}
	for _, side := range []string{"here/", "there/"} {
		for _, name := range []string{"edited.md", "deleted.md", "moved.md", "swapped", "folder/one.md", "folder/two.md"} {
			sizes[top+side+name] = 2000
		}
	}
	s.save(s.trial, paired, 0, sizes)
	s.run(syncRun()...)
	s.other.run(syncRun()...)

	change := func(computer *trial, side string, seed int) string {
		at := func(name string) string { return computer.path(paired + "/" + top + side + name) }
		check(s.T, os.Remove(at("deleted.md")))
		check(s.T, os.Remove(at("swapped")))
		check(s.T, os.Rename(at("moved.md"), at("renamed.md")))
		check(s.T, os.Rename(at("folder"), at("archive")))
		s.save(computer, paired+"/"+top+side, seed, map[string]int{"edited.md": 2000, "swapped/new.md": 10, "new.md": 3000, largeFile: mebibyte + 1})
		return s.save(computer, paired, seed, map[string]int{top + "both.md": 100})[top+"both.md"]
	}
	conflicting = change(s.trial, "here/", 2*round+1)
	change(s.other, "there/", 2*round+2)
	s.other.run(syncRun()...)

	mine := func(name, _ string) bool { return strings.HasPrefix(name, top+"here/") }
	want = s.other.synced()
	maps.DeleteFunc(want, mine)
	for name, content := range s.synced() {
		if mine(name, content) {
			want[name] = content
		}
	}
	return want, conflicting
}

// withCopy adds to want the file that now holds the conflicting version.
func (s *syncTrial) withCopy(want sums, conflicting string) sums {
	s.Helper()
	for name, content := range s.synced() {
		if content == conflicting && want[name] == "" {
			want[name] = content
			return want
		}
	}
	s.Fatal("this computer's side of the conflict has no file of its own")
	return nil
}

// killAt starts a run, and kills it or its server a moment after n bytes have
// gone one way. With no delay the stream stops at that byte; with one, the kill
// can fall between two steps on a disk.
func (s *syncTrial) killAt(way faultproxy.Direction, n int64, delay time.Duration) bool {
	client := s.hold(way, n, syncRun()...)
	if client == nil {
		return false
	}
	if delay > 0 {
		client.proceed()
		time.Sleep(delay)
	}
	if !s.killsServer {
		client.kill()
		s.drainServer()
		return true
	}
	s.killServer()
	s.serve()
	client.release()
	<-client.exited
	// A write whose reply was lost is left to the next run.
	if code := client.cmd.ProcessState.ExitCode(); !slices.Contains([]int{0, 6, 7, 8}, code) {
		s.Fatalf("a run that lost its server ended with %d\n%s", code, &client.output)
	}
	return true
}

// drainServer restarts the server gently, so that the last request of a dead
// client cannot take effect while the test looks.
func (s *syncTrial) drainServer() {
	check(s.T, s.server.Process.Signal(syscall.SIGTERM))
	check(s.T, s.server.Wait())
	s.serve()
}

func TestAKilledSyncIsFinishedByTheNextRun(t *testing.T) {
	for i, victim := range []string{"client", "server"} {
		t.Run(victim, func(t *testing.T) {
			s := newSyncTrial(t)
			s.killsServer = victim == "server"
			want, conflicting := s.diverge(0)
			var length [2]int64
			length[faultproxy.Up] = s.traffic(faultproxy.Up, func() {
				length[faultproxy.Down] = s.traffic(faultproxy.Down, func() { s.run(syncRun()...) })
			})
			s.wantSettled(s.withCopy(want, conflicting))

			random, kills := rand.New(rand.NewPCG(*crashSeed, uint64(i))), 0
			for round := 1; round <= *crashes; round++ {
				want, conflicting := s.diverge(round)
				// The large file is most of the bytes and few of the steps, so half of
				// the kills fall among the first bytes, and a quarter among the last.
				way := []faultproxy.Direction{faultproxy.Up, faultproxy.Down}[random.IntN(2)]
				near := 1 + random.Int64N((length[way]-mebibyte)/2)
				at := []int64{near, near, length[way] - near, 1 + random.Int64N(length[way])}[random.IntN(4)]
				delay := time.Duration(random.IntN(2)*random.IntN(20_000)) * time.Microsecond
				t.Logf("round %d: a kill %v after byte %d of %d", round, delay, at, length[way])
				if s.killAt(way, at, delay) {
					kills++
				}
				s.wantWhole()
				s.run(syncRun()...)
				s.wantSettled(s.withCopy(want, conflicting))
				s.other.run(syncRun()...)
				s.same(s.other.synced(), want)
			}
			if kills < *crashes/3 {
				t.Errorf("only %d of %d kills happened", kills, *crashes)
			}
		})
	}
}

// wantWhole requires that no visible file, here or on the server, is a part of a version.
func (s *syncTrial) wantWhole() {
	s.Helper()
	for _, files := range []sums{s.synced(), s.remote(paired)} {
		for name, content := range files {
			if !strings.Contains("/"+name, "/.") && !slices.Contains(s.whole, content) {
				s.Fatalf("after the kill, %s is neither an old file nor a new one", name)
			}
		}
	}
}

func TestASecondSyncIsRefusedUntilTheFirstDies(t *testing.T) {
	s := newSyncTrial(t)
	sizes := map[string]int{}
	for i := range 10 {
		sizes[fmt.Sprintf("%d.bin", i)] = mebibyte + 1
	}
	want := s.write(paired, 0, sizes)
	first := s.hold(faultproxy.Up, 7*mebibyte, syncRun()...)
	if first == nil {
		t.Fatal("the run ended before the kill")
	}
	s.exits(5, syncRun()...)
	if !s.syncStatus("running").Bool() {
		t.Error("the status does not show the first run")
	}
	first.kill()
	s.drainServer()
	if s.syncStatus("running").Bool() {
		t.Error("the status shows a run that was killed")
	}
	s.run(syncRun()...)
	s.wantSettled(want)
}

// The backup lacks a file and an edit. Neither may be taken for a change that
// was made on the server.
func TestARestoredServerGuardsThePair(t *testing.T) {
	s := newSyncTrial(t)
	s.write(paired, 0, map[string]int{"kept.md": 10, "edited.md": 10})
	s.run(syncRun()...)
	s.run("--local", "data", "backup", "create", "home.tar")
	backedUp := s.remote(paired)
	s.write(paired, 1, map[string]int{"edited.md": 10, "new.md": 10})
	s.run(syncRun()...)
	latest := s.synced()

	s.killServer()
	check(t, os.RemoveAll(s.path("data")))
	s.run("backup", "restore", "home.tar", "data")
	s.serve()

	for range 2 {
		s.exits(5, syncRun()...)
		if reason := s.syncStatus("guard.reason").Str; reason != "server_changed" {
			t.Errorf("the guard's reason is %q", reason)
		}
		s.exits(2, "sync", "resume", paired)
		s.same(s.synced(), latest)
		s.same(s.remote(paired), backedUp)
	}

	s.run("sync", "resume", paired, "--confirm")
	resumed := s.synced()
	for name, content := range latest {
		if !slices.Contains(slices.Collect(maps.Values(resumed)), content) {
			t.Errorf("resuming lost the latest %s", name)
		}
	}
	s.wantSettled(resumed)
}
