package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/calternal/calternal/internal/registry"
)

// worstShown is the length of each ranking.
const worstShown = 10

// A call is the nth success of an action in a scenario.
type call struct {
	scenario, action string
	nth              int
}

// figures hold the least that each call took in each setting. Noise only ever adds.
type figures map[call]map[setting]cost

func (f figures) add(c call, at setting, took cost) {
	if f[c] == nil {
		f[c] = map[setting]cost{}
	}
	if old, ok := f[c][at]; ok {
		took = cost{min(old.cpu, took.cpu), min(old.wall, took.wall)}
	}
	f[c][at] = took
}

// floors returns the fixed cost of each access method: the 10th percentile of its calls.
func (f figures) floors() map[string]time.Duration {
	times, floors := map[string][]time.Duration{}, map[string]time.Duration{}
	for _, costs := range f {
		for at, took := range costs {
			times[at.way] = append(times[at.way], took.cpu)
		}
	}
	for way, all := range times {
		slices.Sort(all)
		floors[way] = all[len(all)/10]
	}
	return floors
}

// A finding is a call's worst setting, and the processor time by which it exceeds what it should cost.
type finding struct {
	call
	at     setting
	excess time.Duration
}

// A ranking orders calls by how far they exceed a baseline. Those that have none are left out.
type ranking struct {
	title    string
	baseline func(call, setting) (time.Duration, bool)
}

func (f figures) rankings() []ranking {
	floors := f.floors()
	return []ranking{
		{"Furthest above the interface's floor", func(c call, at setting) (time.Duration, bool) { return floors[at.way], !isBulk(c.scenario) }},
		{"Most growth from the small Home to the large", func(c call, at setting) (time.Duration, bool) {
			small, ok := f[c][setting{at.scenario, at.way, false}]
			return small.cpu, ok && at.large
		}},
		{"Work on many items at once", func(c call, at setting) (time.Duration, bool) { return floors[at.way], isBulk(c.scenario) }},
	}
}

// worst names each action once, by its worst call.
func (f figures) worst(r ranking, count int) []finding {
	found := map[string]finding{}
	for c, costs := range f {
		for at, took := range costs {
			if baseline, ok := r.baseline(c, at); ok && took.cpu-baseline > found[c.action].excess {
				found[c.action] = finding{c, at, took.cpu - baseline}
			}
		}
	}
	all := slices.SortedFunc(maps.Values(found), func(a, b finding) int { return cmp.Compare(b.excess, a.excess) })
	return all[:min(count, len(all))]
}

// outliers are the settings that hold the worst calls. Work on many items is too long for noise to matter.
func (f figures) outliers(count int) map[setting]bool {
	settings := map[setting]bool{}
	for _, r := range f.rankings() {
		for _, found := range f.worst(r, count) {
			settings[found.at] = !isBulk(found.scenario)
		}
	}
	return settings
}

func (f figures) print(report io.Writer, actions map[string]*registry.Action) {
	table, floors := tabwriter.NewWriter(report, 0, 0, 2, ' ', 0), f.floors()
	fmt.Fprintln(table, "Processor time of client and server in ms, as small Home / large Home.")
	for _, r := range f.rankings() {
		fmt.Fprintf(table, "\n%s\nACTION\tSCENARIO\tEXCESS", r.title)
		for _, w := range accessMethods() {
			fmt.Fprintf(table, "\t%s (floor %s)", w.name, millis(floors[w.name]))
		}
		for _, found := range f.worst(r, worstShown) {
			fmt.Fprintf(table, "\n%s\t%s #%d\t%s", found.action, filepath.Base(found.scenario), found.nth, millis(found.excess))
			for _, w := range accessMethods() {
				small, large := f[found.call][setting{found.scenario, w.name, false}], f[found.call][setting{found.scenario, w.name, true}]
				fmt.Fprintf(table, "\t%s / %s", millis(small.cpu), millis(large.cpu))
			}
		}
		fmt.Fprintln(table)
	}
	untimed := maps.Clone(actions)
	for c := range f {
		delete(untimed, c.action)
	}
	fmt.Fprintf(table, "\nTimed %d of %d actions.\n", len(actions)-len(untimed), len(actions))
	if len(untimed) > 0 && len(untimed) <= worstShown {
		fmt.Fprintln(table, "Not timed:", strings.Join(slices.Sorted(maps.Keys(untimed)), ", "))
	}
	_ = table.Flush() // As with every other line of the report.
}

func millis(d time.Duration) string {
	if d == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f", d.Seconds()*1000)
}

// write saves every figure as tab-separated values. It does nothing without a path.
func (f figures) write(path string) error {
	if path == "" {
		return nil
	}
	var lines []string
	for c, costs := range f {
		for at, took := range costs {
			lines = append(lines, fmt.Sprintf("%s\t%s\t%d\t%s\t%t\t%d\t%d\n",
				c.action, filepath.Base(c.scenario), c.nth, at.way, at.large, took.cpu.Microseconds(), took.wall.Microseconds()))
		}
	}
	slices.Sort(lines)
	return os.WriteFile(path, []byte("action\tscenario\tnth\tinterface\tlarge\tcpu_us\twall_us\n"+strings.Join(lines, "")), 0o644)
}
