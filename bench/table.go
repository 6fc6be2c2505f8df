package main

import (
	"fmt"
	"strings"
	"time"
)

// A row is one figure beside its peer's and its target.
type row struct {
	job, figure, peer, ratio, target string
	met                              bool
	runs                             int
}

// faster asks that ours be at least factor times as fast as the peer.
func faster(job string, ours *command, peerName string, peer *command, factor float64) row {
	ratio := float64(peer.median) / float64(ours.median)
	return row{job, ours.time(), peerName + ": " + peer.time(),
		fmt.Sprintf("%.1f× faster", ratio), fmt.Sprintf("≥ %g× faster", factor), ratio >= factor, ours.runs}
}

// within asks that ours take at most factor times the peer's time.
func within(job string, ours *command, peerName string, peer *command, factor float64) row {
	ratio := float64(ours.median) / float64(peer.median)
	return row{job, ours.time(), peerName + ": " + peer.time(),
		fmt.Sprintf("%.2f× the time", ratio), fmt.Sprintf("≤ %g× the time", factor), ratio <= factor, ours.runs}
}

// noTarget compares times without a target.
func noTarget(job string, ours *command, peerName string, peer *command) row {
	r := within(job, ours, peerName, peer, 1)
	r.target = ""
	return r
}

// memoryWithin asks that our peak memory be at most limitMiB; the peer's is there for scale.
func memoryWithin(job string, ours *command, peerName string, peer *command, limitMiB int) row {
	ratio := float64(ours.peakKiB) / float64(peer.peakKiB)
	return row{job + ", peak memory", ours.memory(), peerName + ": " + peer.memory(),
		fmt.Sprintf("%.2f× the memory", ratio), fmt.Sprintf("≤ %d MiB", limitMiB), ours.peakKiB <= limitMiB*1024, ours.runs}
}

func (c *command) time() string {
	if c.median >= 200*time.Millisecond {
		return fmt.Sprintf("%.2f s", c.median.Seconds())
	}
	if c.median < time.Millisecond {
		return fmt.Sprintf("%.2f ms", c.median.Seconds()*1000)
	}
	return fmt.Sprintf("%.1f ms", c.median.Seconds()*1000)
}

func (c *command) memory() string { return fmt.Sprintf("%.1f MiB", float64(c.peakKiB)/1024) }

func table(rows []row) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Times are medians of %d runs.\n\n", rows[0].runs)
	b.WriteString("| Job | calternal | Beside | Ratio | Target | Result |\n|---|--:|---|--:|--:|---|\n")
	for _, r := range rows {
		result := "**missed**"
		if r.target == "" {
			result = ""
		} else if r.met {
			result = "met"
		}
		fmt.Fprintf(&b, "| %s | %s | %s | %s | %s | %s |\n", r.job, r.figure, r.peer, r.ratio, r.target, result)
	}
	return b.String()
}
