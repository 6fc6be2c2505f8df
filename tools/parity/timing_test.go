package main

import (
	"slices"
	"testing"
	"time"
)

func TestRankings(t *testing.T) {
	all := figures{}
	add := func(scenario, action string, large bool, cpu time.Duration) {
		all.add(call{scenario, action, 1}, setting{scenario, "cli", large}, cost{cpu, cpu})
	}
	for action, took := range map[string][2]time.Duration{"cheap": {10, 10}, "heavy": {90, 91}, "growing": {11, 50}, "noisy": {10, 500}} {
		add("plan", action, false, took[0])
		add("plan", action, true, took[1])
	}
	add("plan", "noisy", true, 10)
	add(bulkPlan, "bulk", true, 1000)

	for i, want := range [][]string{{"heavy", "growing"}, {"growing", "heavy"}, {"bulk"}} {
		var got []string
		for _, found := range all.worst(all.rankings()[i], worstShown) {
			got = append(got, found.action)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: %q, want %q", all.rankings()[i].title, got, want)
		}
	}
}
