package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/calternal/calternal/internal/testkit/faultproxy"
)

// deltas measures small changes to large files.
func deltas(ctx context.Context, b *bench) ([]row, error) {
	rows, err := b.insertion(ctx, 500<<20)
	if err != nil {
		return nil, err
	}
	busy, err := b.busyDatabase(ctx, 20e6, 274)
	return append(rows, busy), err
}

// A countedHome is served through a proxy that counts bytes.
type countedHome struct {
	*remote
	proxy *faultproxy.Proxy
}

func (b *bench) serveCounted(ctx context.Context) (*countedHome, error) {
	s, err := b.serveNewHome(ctx, 0)
	if err != nil {
		return nil, err
	}
	proxy, err := faultproxy.Start(s.url, 0)
	if err != nil {
		s.stop()
		return nil, err
	}
	return &countedHome{&remote{url: proxy.URL(), token: s.token, dir: s.dir, stop: func() { proxy.Close(); s.stop() }}, proxy}, nil
}

func (h *countedHome) bytes() int64 {
	return h.proxy.Bytes(faultproxy.Up) + h.proxy.Bytes(faultproxy.Down)
}

// A mover brings one side up to date after each edit.
type mover struct {
	job string
	*command
	// through is nil for rsync, which reports its own bytes.
	through *countedHome
	// copy is the file that it writes, if it writes one.
	copy string

	times []time.Duration
	// most is the most bytes that one run moved, both ways together.
	most int64
}

var rsyncBytes = regexp.MustCompile(`Total bytes (?:sent|received): ([0-9,]+)`)

// insertion inserts 8 bytes into one file again and again, and passes each version on in
// every way. put and sync have a Home each, so neither gains from the other's work.
func (b *bench) insertion(ctx context.Context, size int64) ([]row, error) {
	p, err := b.newPayload(1, size)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(b.homes, "copies-")
	if err != nil {
		return nil, err
	}
	var homes [2]*countedHome
	for i := range homes {
		if homes[i], err = b.serveCounted(ctx); err != nil {
			return nil, err
		}
		defer homes[i].stop()
	}
	plain, synced := homes[0], homes[1]
	up, err := b.pair(ctx, synced.remote, filepath.Dir(p.path))
	if err != nil {
		return nil, err
	}
	down, err := b.pair(ctx, synced.remote, filepath.Join(dir, "synced"))
	if err != nil {
		return nil, err
	}
	mirrored, fetched := filepath.Join(dir, "mirrored"), filepath.Join(dir, "fetched")
	movers := []*mover{
		{command: &command{args: []string{"rsync", "--no-whole-file", "--stats", p.path, mirrored}}, copy: mirrored},
		{job: "`put`", command: plain.signIn(b.calternal("", "put", p.path, payloadName)), through: plain},
		{job: "`get`", command: plain.signIn(b.calternal("", "get", payloadName, fetched, "--confirm")), through: plain, copy: fetched},
		{job: "`sync run`, up", command: up(), through: synced},
		{job: "`sync run`, down", command: down(), through: synced, copy: filepath.Join(dir, "synced", payloadName)},
	}
	for _, m := range movers {
		if _, _, err := b.run(ctx, m.command); err != nil {
			return nil, err
		}
	}

	runs := min(largeRuns, b.runs)
	before, err := folderSize(plain.dir)
	if err != nil {
		return nil, err
	}
	for i := range runs {
		if err := p.insert(size / int64(runs+1) * int64(i+1)); err != nil {
			return nil, err
		}
		for _, m := range movers {
			if err := b.move(ctx, m, p); err != nil {
				return nil, fmt.Errorf("%s: %w", strings.Join(m.args, " "), err)
			}
		}
	}
	const mostGrowth = 2 << 20
	rsync, what := movers[0], ", 8 bytes inserted into "+humanize.IBytes(uint64(size))
	after, err := folderSize(plain.dir)
	if err != nil {
		return nil, err
	}
	grown := max(0, after-before) / int64(runs)
	var rows []row
	for _, m := range movers[1:] {
		rows = append(rows, within(m.job+what, m.command, "rsync", rsync.command, 1.5),
			row{m.job + what + ", bytes both ways", humanize.Bytes(uint64(m.most)), "rsync: " + humanize.Bytes(uint64(rsync.most)),
				fmt.Sprintf("%.2f× the bytes", float64(m.most)/float64(rsync.most)), "≤ 1× the bytes", m.most <= rsync.most, runs},
			memoryWithin(m.job+what, m.command, "rsync", rsync.command, transferMiB))
	}
	return append(rows, row{job: "`put`" + what + ", growth of the data folder", figure: humanize.IBytes(uint64(grown)),
		target: "≤ 2 MiB", met: grown <= mostGrowth, runs: runs}), nil
}

// move runs a mover once, and verifies its copy.
func (b *bench) move(ctx context.Context, m *mover, p *payload) error {
	var moved int64
	if m.through != nil {
		moved = -m.through.bytes()
	}
	took, err := b.measureMemory(ctx, m.command)
	if m.through != nil {
		moved += m.through.bytes()
	}
	for _, match := range rsyncBytes.FindAllStringSubmatch(m.out, -1) {
		n, _ := strconv.ParseInt(strings.ReplaceAll(match[1], ",", ""), 10, 64)
		moved += n
	}
	m.times, m.most = append(m.times, took), max(m.most, moved)
	if m.runs, m.median = len(m.times), median(m.times); err != nil || m.copy == "" {
		return err
	}
	got, err := sumFile(m.copy)
	return errors.Join(err, p.matches(map[string]string{payloadName: got}))
}

// insert adds 8 bytes to a single file, at an offset.
func (p *payload) insert(at int64) error {
	old, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer old.Close()
	if err := errors.Join(os.Remove(p.path), writeFile(p.path, io.MultiReader(io.LimitReader(old, at), strings.NewReader("inserted"), old))); err != nil {
		return err
	}
	p.size += 8
	p.sums[payloadName], err = sumFile(p.path)
	return err
}
