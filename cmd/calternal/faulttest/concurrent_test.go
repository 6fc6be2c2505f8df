//go:build linux

package faulttest

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

const processes = 32

// runConcurrently starts many commands at once, and returns what they
// printed, by exit status.
func (m machine) runConcurrently(line func(n int) string) map[int][]string {
	printed := map[int][]string{}
	var mu sync.Mutex
	var all sync.WaitGroup
	for n := range processes {
		all.Go(func() {
			cmd := m.command("--local data " + line(n))
			out, _ := cmd.CombinedOutput()
			mu.Lock()
			defer mu.Unlock()
			printed[cmd.ProcessState.ExitCode()] = append(printed[cmd.ProcessState.ExitCode()], string(out))
		})
	}
	all.Wait()
	return printed
}

func TestConcurrentLocalProcesses(t *testing.T) {
	t.Parallel()
	m := newMachine(t)

	// There is no data folder yet, and all the Notes need the same new folder.
	printed := m.runConcurrently(func(n int) string { return fmt.Sprintf("action notes create --folder Notes --title %d --confirm", n) })
	if len(printed[0]) != processes || strings.Count(fmt.Sprint(printed), "created a data folder") != 1 {
		t.Fatalf("creating the data folder: %v", printed)
	}

	// Writers of one blob, writers of Tasks and readers leave each other alone.
	large := content(0, 300<<10)
	m.Write("large", string(large))
	printed = m.runConcurrently(func(n int) string {
		return []string{fmt.Sprintf("put large Files/%d", n), fmt.Sprintf("task add Chore%d", n), "search Notes", "ls Notes"}[n%4]
	})
	if len(printed[0]) != processes {
		t.Fatalf("mixed commands: %v", printed)
	}
	for line, want := range map[string]int{"ls Notes": processes, "ls Files": processes / 4, "task list": processes / 4} {
		if got := m.run("--local data " + line + " --jq .items|length"); got != fmt.Sprint(want) {
			t.Errorf("%s has %s items, want %d", line, got, want)
		}
	}

	// Of writes against one revision, one wins, and the others are told why not.
	id := m.run("--local data action notes create --title Contested --confirm --jq .id")
	etag := m.run("--local data action notes get " + id + " --jq .etag")
	printed = m.runConcurrently(func(n int) string {
		return fmt.Sprintf("action notes append %s --if-match %s --text %d --confirm --jq .body", id, etag, n)
	})
	if len(printed[0]) != 1 || strings.Count(fmt.Sprint(printed[5]), "hint: read it again") != processes-1 {
		t.Fatalf("writes against one revision: %v", printed)
	}
	if body := m.run("--local data action notes get " + id + " --jq .body"); body != strings.TrimSpace(printed[0][0]) {
		t.Errorf("the Note holds %q, but the winner wrote %q", body, printed[0][0])
	}
	m.checkInvariants()
}
