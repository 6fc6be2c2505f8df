//go:build unix

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/testkit/faultproxy"
)

// roundTrip sends files up, and fetches them as a folder and as a ZIP.
func (n *nginxTest) roundTrip(folder string, sizes map[string]int) sums {
	want := n.writeRandom("source", 1, sizes)
	n.run("put", "-r", "source", folder)
	n.wantFiles(n.remote(folder), want)
	n.run("get", "-r", folder, "copy")
	n.wantFiles(n.local("copy"), want)
	n.run("get", "--zip", folder, "copy.zip")
	n.wantFiles(n.unzipped("copy.zip", folder), want)
	return want
}

// killAt kills a command once that many bytes have gone one way.
func (n *nginxTest) killAt(direction faultproxy.Direction, at int64, args ...string) {
	n.Helper()
	client := n.pauseAt(direction, at, args...)
	if client == nil {
		n.Fatalf("%q ended before the kill", args)
	}
	n.awaitStableSize(".")
	client.kill()
}

func (n *nginxTest) bodyLimit() {
	// A file of just 1 MiB is small enough for a pack, but its pack is too large.
	sizes := map[string]int{"video.bin": 5 * mebibyte, "limit.bin": mebibyte, "over.bin": mebibyte + 1, "empty.bin": 0}
	for i := range 30 {
		sizes[fmt.Sprintf("photos/%d.bin", i)] = 100_000
	}
	want := n.roundTrip("Trip", sizes)

	video, err := os.ReadFile(n.Path("source/video.bin"))
	check(n.T, err)
	pipe := n.command("put", "-", "Piped/video.bin")
	pipe.Stdin = bytes.NewReader(video)
	if out, err := pipe.CombinedOutput(); err != nil {
		n.Fatalf("put -: %v\n%s", err, out)
	}
	n.wantFiles(n.remote("Piped"), sums{"video.bin": want["video.bin"]})
}

func (n *nginxTest) oddNames() {
	const folder = "Bills 100%"
	long := strings.Repeat("n", 249)
	sizes := map[string]int{}
	for _, name := range []string{"50% off #2; a+b?.txt", "x%20y", "x y", "a%2Fb", "a/b", "%2E%2E/c", "crème/日本語.md", "-n", long + "1", long + "2"} {
		sizes[name] = 2000
	}
	for name, want := range n.roundTrip(folder, sizes) {
		n.run("put", "source/"+name, "Single/"+name)
		n.run("get", "Single/"+name, "single/")
		got := sums{"cat": sum([]byte(n.run("cat", folder+"/"+name))), "get": n.local("single")[filepath.Base(name)]}
		n.wantFiles(got, sums{"cat": want, "get": want})
	}
	n.run("mv", folder+"/x%20y", "Moved/y%20z?")
	n.run("rm", folder+"/a%2Fb", "--confirm")
	want := n.local("source")
	n.wantFiles(n.remote("Moved"), sums{"y%20z?": want["x%20y"]})
	delete(want, "x%20y")
	delete(want, "a%2Fb")
	n.wantFiles(n.remote(folder), want)
}

// putVideo needs no refusal to find the limit, so all that it sends counts.
func putVideo(folder string) []string {
	return []string{"put", "source/video.bin", folder + "/", "--chunk-size", "512KiB"}
}

func (n *nginxTest) resumedUpload() {
	const size = 8 * mebibyte
	want := n.writeRandom("source", 1, map[string]int{"video.bin": size})
	n.killAt(faultproxy.Up, size*7/10, putVideo("Trip")...)
	n.wantFiles(n.remote("Trip"), sums{})
	if sent := n.traffic(faultproxy.Up, func() { n.run(putVideo("Trip")...) }); sent > size/2 {
		n.Errorf("resuming after 70%% of %d bytes sent %d", size, sent)
	}
	n.wantFiles(n.remote("Trip"), want)
}

func (n *nginxTest) staleUpload() {
	sizes := map[string]int{"video.bin": 5 * mebibyte}
	n.writeRandom("source", 1, sizes)
	before, err := os.Stat(n.Path("source/video.bin"))
	check(n.T, err)
	n.killAt(faultproxy.Up, 4*mebibyte, putVideo("Edited")...)
	// Neither its size nor its time gives the edit away.
	want := n.writeRandom("source", 2, sizes)
	check(n.T, os.Chtimes(n.Path("source/video.bin"), time.Time{}, before.ModTime()))
	n.run(putVideo("Edited")...)
	n.wantFiles(n.remote("Edited"), want)

	want = n.writeRandom("source", 3, sizes)
	n.killAt(faultproxy.Up, 4*mebibyte, putVideo("Expired")...)
	n.server.Advance(60 * 24 * time.Hour)
	n.run(putVideo("Expired")...)
	n.wantFiles(n.remote("Expired"), want)
}

func (n *nginxTest) slowTransfer() {
	const size, steps, timeout = 3 * mebibyte, 25, 2 * time.Second
	want := n.writeRandom("source", 1, map[string]int{"video.bin": size})
	for _, direction := range []faultproxy.Direction{faultproxy.Up, faultproxy.Down} {
		var pause func()
		pause = func() {
			time.Sleep(timeout / (steps - 3))
			n.proxy.After(direction, size/steps, pause)
		}
		n.proxy.After(direction, size/steps, pause)
	}
	n.run(append(putVideo("Trip"), "--timeout", timeout.String())...)
	n.run("get", "Trip/video.bin", "copy/", "--timeout", timeout.String())
	n.wantFiles(n.local("copy"), want)
}

func (n *nginxTest) splicedDownload() {
	const size = 5 * mebibyte
	publish := func(seed int) sums {
		want := n.writeRandom("source", seed, map[string]int{"video.bin": size})
		n.run("put", "source/video.bin", "Trip/", "--confirm")
		return want
	}
	want := publish(1)
	n.proxy.After(faultproxy.Down, size/3, func() {
		n.proxy.Cut()
		n.proxy.After(faultproxy.Down, size/3, n.proxy.Cut)
	})
	// A cut loses what a slow client had not yet read. Starting again would take 5/3.
	if sent := n.traffic(faultproxy.Down, func() { n.run("get", "Trip/video.bin", "cut/") }); sent >= size*5/3 {
		n.Errorf("two cuts made a download of %d bytes take %d", size, sent)
	}
	n.wantFiles(n.local("cut"), want)

	n.killAt(faultproxy.Down, size/2, "get", "Trip/video.bin", "changed/")
	want = publish(2)
	n.run("get", "Trip/video.bin", "changed/")
	n.wantFiles(n.local("changed"), want)

	n.url = strings.Replace(n.url, "/home", "/no-ranges", 1)
	n.killAt(faultproxy.Down, size/2, "get", "Trip/video.bin", "whole/")
	n.run("get", "Trip/video.bin", "whole/")
	n.wantFiles(n.local("whole"), want)
}

func (n *nginxTest) cutZip() {
	sizes := map[string]int{"a.bin": 2 * mebibyte, "b.bin": 2 * mebibyte}
	get := []string{"get", "--zip", "Trip", "zips/trip.zip", "--confirm"}
	check(n.T, os.Mkdir(n.Path("zips"), 0o700))
	publish := func(seed int) sums {
		want := n.writeRandom("source", seed, sizes)
		n.run("put", "-r", "source", "Trip", "--confirm")
		return want
	}
	old := publish(1)
	n.run(get...)
	publish(2)
	n.killAt(faultproxy.Down, 3*mebibyte, get...)
	n.wantFiles(n.unzipped("zips/trip.zip", "Trip"), old)

	want := publish(3)
	n.run(get...)
	n.wantFiles(n.unzipped("zips/trip.zip", "Trip"), want)
	if left := n.local("zips"); len(left) != 1 {
		n.Errorf("the folder holds %v, want only the archive", left)
	}
}

func (n *nginxTest) partialBatch() {
	want := n.writeRandom("source", 1, map[string]int{"1.jpg": 1000, "2.jpg": 1000, "3.jpg": 2 * mebibyte})
	n.run("mkdir", "Photos/2.jpg")
	if failed := n.exits(8, "put", "-r", "source", "Photos", "--jq", ".items[].remote"); failed != "Photos/2.jpg\n" {
		n.Errorf("the failures are %q, want the second photo", failed)
	}
	delete(want, "2.jpg")
	n.wantFiles(n.remote("Photos"), want)
}

func (n *nginxTest) watch() {
	watcher := n.command("watch", "--json")
	stdout, err := watcher.StdoutPipe()
	check(n.T, err)
	check(n.T, watcher.Start())
	defer interrupt(n.T, watcher, 130)
	// A watch starts from now, so changes must keep coming until it has started.
	var prober sync.WaitGroup
	defer prober.Wait()
	probing, stop := context.WithCancel(n.Context())
	defer stop()
	prober.Go(func() {
		for i := 0; probing.Err() == nil; i++ {
			_ = n.command("mkdir", fmt.Sprint("Probe", i)).Run() // Only one needs to be seen.
		}
	})
	await(n.T, stdout, `"Probe`)
	stop()
	n.proxy.Cut()
	n.run("mkdir", "Second")
	await(n.T, stdout, `"Second"`)
}

func (n *nginxTest) share() {
	const name = "50% off #2.txt"
	want := n.writeRandom("source", 1, map[string]int{name: 1000})
	n.run("put", "source/"+name, "Bills/")
	link := strings.TrimSpace(n.run("share", "Bills/"+name, "--confirm", "--jq", ".url"))
	if !strings.HasPrefix(link, n.url+"/") {
		n.Fatalf("the link %q is not below %s", link, n.url)
	}
	reply, err := n.guest.Get(link)
	check(n.T, err)
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	check(n.T, err)
	n.wantFiles(sums{name: sum(content)}, want)
}

// longWork holds the write lock, so that a rename which has reported its progress has to wait.
func (n *nginxTest) longWork() {
	n.run("action", "notes", "create", "--title", "Plan", "--body", "#old", "--confirm")
	data, err := store.Open(n.Context(), n.server.Dir, store.Options{})
	check(n.T, err)
	defer data.Close()
	var output bytes.Buffer
	rename := n.command("action", "tags", "rename", "--from", "old", "--to", "new", "--confirm", "--jq", ".notes", "--verbose")
	rename.Stdout = &output
	trace, err := rename.StderrPipe()
	check(n.T, err)
	check(n.T, data.Write(n.Context(), func(tx *store.Tx) error {
		check(n.T, tx.Exec("DELETE FROM overdrafts"))
		check(n.T, rename.Start())
		for lines, told := bufio.NewScanner(trace), 0; told < 3; {
			if !lines.Scan() {
				return errors.New("the rename ended without being followed")
			}
			told += strings.Count(lines.Text(), "X-Calternal-Progress")
		}
		return nil
	}))
	rest, _ := io.ReadAll(trace)
	if err := rename.Wait(); err != nil || output.String() != "1\n" {
		n.Errorf("the rename ended with %v: %s%s", err, &output, rest)
	}
}
