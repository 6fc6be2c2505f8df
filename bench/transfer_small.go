package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	smallRuns = 3
	smallSize = 4 << 10
	farAway   = 40 * time.Millisecond // a round trip
	// growth times as many files may take a quarter more than growth times as long.
	growth = 10
)

// smallFiles measures a folder of 2,000 files of 4 KiB, each way.
func smallFiles(ctx context.Context, l *lab) ([]row, error) { return l.manyFiles(ctx, 2000) }

// A race is the four commands that move one payload over one link.
type race struct{ put, get, rclonePut, rcloneGet *command }

func (l *lab) manyFiles(ctx context.Context, count int) ([]row, error) {
	if err := need("rclone", "time"); err != nil {
		return nil, err
	}
	few, fewSite, err := l.servedFiles(ctx, count)
	if err != nil {
		return nil, err
	}
	defer fewSite.stop()
	many, manySite, err := l.servedFiles(ctx, growth*count)
	if err != nil {
		return nil, err
	}
	defer manySite.stop()
	dav, err := l.serveWebDAV(ctx, few)
	if err != nil {
		return nil, err
	}
	defer dav.stop()
	farSite, err := fewSite.behind(farAway)
	if err != nil {
		return nil, err
	}
	defer farSite.stop()
	farDAV, err := dav.behind(farAway)
	if err != nil {
		return nil, err
	}
	defer farDAV.stop()

	newRace := func(roundTrip time.Duration, ours, theirs *remote) race {
		return race{
			put: l.upload(few, roundTrip, l.put(few)),
			get: l.get(few, ours),
			rclonePut: intoFolder(few, dav.dir, func(path string) *command {
				return rclone(theirs, few.path, ":webdav:"+strings.TrimPrefix(path, dav.dir))
			}),
			rcloneGet: intoFolder(few, l.homes, func(path string) *command { return rclone(theirs, ":webdav:"+payloadName, path) }),
		}
	}
	var (
		far, near          = newRace(farAway, farSite, farDAV), newRace(0, fewSite.remote, dav.remote)
		manyPut, manyGet   = l.upload(many, 0, l.put(many)), l.get(many, manySite.remote)
		localPut, localGet = l.localPut(few), l.localGet(few, fewSite)
	)
	if err := l.touchMemory(int64(4 * growth * count * smallSize)); err != nil {
		return nil, err
	}
	err = l.measureSlow(ctx, smallRuns, far.put, far.get, far.rclonePut, far.rcloneGet,
		near.put, near.get, near.rclonePut, near.rcloneGet, manyPut, manyGet, localPut, localGet)
	if err != nil {
		return nil, err
	}

	fewFiles, manyFiles := humanize.Comma(int64(count))+" files", humanize.Comma(int64(growth*count))+" files"
	delayed := fmt.Sprintf("%s at %d ms", fewFiles, farAway.Milliseconds())
	return []row{
		within("`put -r`, "+delayed, far.put, "rclone", far.rclonePut, 0.5),
		within("`get -r`, "+delayed, far.get, "rclone", far.rcloneGet, 0.5),
		within("`put -r`, "+fewFiles, near.put, "rclone", near.rclonePut, 1),
		within("`get -r`, "+fewFiles, near.get, "rclone", near.rcloneGet, 1),
		within("`put -r`, "+manyFiles, manyPut, fewFiles, near.put, 1.25*growth),
		within("`get -r`, "+manyFiles, manyGet, fewFiles, near.get, 1.25*growth),
		beside("`--local put -r`, "+fewFiles, localPut, "served", near.put),
		beside("`--local get -r`, "+fewFiles, localGet, "served", near.get),
		fits("`put -r`, "+fewFiles, near.put, "rclone", near.rclonePut, transferMiB),
		fits("`get -r`, "+fewFiles, near.get, "rclone", near.rcloneGet, transferMiB),
		fits("`put -r`, "+manyFiles, manyPut, fewFiles, near.put, transferMiB),
		fits("`get -r`, "+manyFiles, manyGet, fewFiles, near.get, transferMiB),
	}, nil
}

func (l *lab) servedFiles(ctx context.Context, count int) (*payload, *site, error) {
	p, err := l.newPayload(count, smallSize)
	if err != nil {
		return nil, nil, err
	}
	s, err := l.siteWith(ctx, p)
	return p, s, err
}

// rclone is tuned for small files: its defaults move four at a time and pause between requests.
func rclone(server *remote, from, to string) *command {
	return &command{args: []string{"rclone", "copy", "--transfers", "32", "--webdav-pacer-min-sleep", "0", "--webdav-url", server.url, from, to}}
}

// serveWebDAV runs rclone's own server on a folder with a copy of the payload.
func (l *lab) serveWebDAV(ctx context.Context, p *payload) (*site, error) {
	dir, err := os.MkdirTemp(l.homes, "webdav-")
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(filepath.Join(dir, payloadName), os.DirFS(p.path)); err != nil {
		return nil, err
	}
	cmd := l.process(ctx, nil, []string{"rclone", "serve", "webdav", dir, "--addr", "127.0.0.1:0"})
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start rclone's server: %w", err)
	}
	stop := func() { _, _ = cmd.Process.Kill(), cmd.Wait() } // Wait reports the kill.
	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+`)
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if url := address.FindString(lines.Text()); url != "" {
			go func() { _, _ = io.Copy(io.Discard, log) }() // A full pipe would stall it.
			return &site{remote: &remote{url: url, stop: stop}, dir: dir}, nil
		}
	}
	stop()
	return nil, errors.New("rclone's server ended without printing its address")
}
