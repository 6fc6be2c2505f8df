package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"
)

const (
	// loopSample is how many calls of a shell loop are timed. Each costs the same,
	// and all of them would take minutes.
	loopSample = 200
	batchRuns  = 7
)

// batches reads a tenth as many Notes as the large Home has, 10,000 by default,
// beside a process for each read and beside one curl for them all.
func batches(ctx context.Context, b *bench) ([]row, error) {
	reads := max(b.notes/10, 1)
	sample, writes := min(loopSample, reads), max(reads/10, 1)
	r, noteID, err := b.serveNotes(ctx, writes)
	if err != nil {
		return nil, err
	}
	defer r.stop()

	url, read := r.url+"/api/v1/notes/"+noteID, `{"action":"get_note","input":{"path":{"id":"`+noteID+`"}}}`+"\n"
	var creates strings.Builder
	for n := range writes {
		fmt.Fprintf(&creates, `{"action":"create_note","input":{"body":{"title":"Note %d","body":%q}}}`+"\n", n, noteText)
	}
	for name, text := range map[string]string{
		"reads.jsonl":  strings.Repeat(read, reads),
		"more.jsonl":   strings.Repeat(read, 10*reads),
		"writes.jsonl": creates.String(),
		"urls":         strings.Repeat("url = "+url+"\n", reads),
	} {
		if err := os.WriteFile(b.Path(name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	// A batch exits 0 only if every line succeeded, and so does curl with these flags.
	batch := func(args ...string) *command {
		return b.calternal(noteText, append([]string{"action", "batch"}, args...)...)
	}
	ours, more, local := r.signIn(batch("reads.jsonl")), r.signIn(batch("more.jsonl")), batch("reads.jsonl", "--local", r.dir)
	parallel := &command{want: noteText, args: []string{
		"curl", "--no-progress-meter", "--fail", "--fail-early", "--parallel", "--header", r.authorization(), "--config", "urls",
	}}
	loop := &command{want: noteText, args: []string{
		"sh", "-ec", `for _ in $(seq "$0"); do curl -sSf --header "$1" "$2"; done`, fmt.Sprint(sample), r.authorization(), url,
	}}
	inNewHome := func(roundTrip time.Duration, flags ...string) *command {
		return &command{want: `"ok":true`, setUp: func(ctx context.Context, c *command) (func() error, error) {
			s, err := b.serveNewHome(ctx, roundTrip)
			if err != nil {
				return nil, err
			}
			writer := s.signIn(batch(append([]string{"writes.jsonl", "--confirm"}, flags...)...))
			c.args, c.env = writer.args, writer.env
			return func() error { s.stop(); return os.RemoveAll(s.dir) }, nil
		}}
	}
	ordered, together, far := inNewHome(0), inNewHome(0, "--parallel", "8"), inNewHome(latency)
	if err := b.measureSlow(ctx, batchRuns, ours, local, parallel, loop, ordered, together, far); err != nil {
		return nil, err
	}
	if err := b.measureSlow(ctx, 1, more); err != nil {
		return nil, err
	}
	loop.median = loop.median * time.Duration(reads) / time.Duration(sample)

	job := fmt.Sprintf("Batch of %d reads", reads)
	memory := memoryWithin(fmt.Sprintf("Batch of %d reads", 10*reads), more, "a tenth as many", ours, 0)
	memory.target, memory.met = "≤ 1.25× the memory", 4*more.peakKiB <= 5*ours.peakKiB
	return []row{
		faster(job, ours, fmt.Sprintf("shell loop of curl, scaled from %d calls", sample), loop, 100),
		within(job, ours, "curl --parallel", parallel, 0.5),
		memory,
		noTarget(job+", `--local`", local, "over HTTP", ours),
		noTarget(fmt.Sprintf("Batch of %d writes, in order", writes), ordered, "`--parallel 8`", together),
		{job: fmt.Sprintf("Batch of %d writes, in order, at %d ms", writes, latency.Milliseconds()), figure: far.time(),
			target: "≤ 3 s", met: far.median <= 3*time.Second, runs: far.runs},
	}, nil
}
