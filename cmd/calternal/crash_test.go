//go:build unix

package main

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/testkit/faultproxy"
	"github.com/calternal/calternal/internal/testkit/proctest"
)

var (
	crashes   = flag.Int("crashes", 6, "seeded kills for each kind of transfer and process, beside those at its ends")
	crashSeed = flag.Uint64("crash-seed", 1, "chooses where the kills fall")
)

// A crashJob is one kind of transfer. Its copy goes to the folder named by %s,
// and comes from the folder "source" on the other side.
type crashJob struct {
	name, line string
	direction  faultproxy.Direction // the direction of the content
	small      int                  // the number of files besides the large one
}

const largeFile, archiveFile = "large.bin", "all.zip"

func crashJobs() []crashJob {
	return []crashJob{
		{"put", "put source/large.bin %s/large.bin", faultproxy.Up, 0},
		{"put-r", "put -r source %s", faultproxy.Up, 24},
		{"get", "get source/large.bin %s/large.bin", faultproxy.Down, 0},
		{"get-r", "get -r source %s", faultproxy.Down, 24},
		{"get-zip", "get --zip source %s/all.zip", faultproxy.Down, 24},
	}
}

// A crashTest runs one job against a server process, and kills the client or the server.
type crashTest struct {
	*proxiedClient
	crashJob
	killsServer bool
	server      *proctest.Server
	want        sums
}

func newCrashTest(t *testing.T, job crashJob, killsServer bool) *crashTest {
	c := &crashTest{proxiedClient: newProxiedClient(t, "", "", ""), crashJob: job, killsServer: killsServer}
	c.serve()
	c.token = strings.TrimSpace(c.Exits(0, c.Command("--local", "data", "token", "create", "--name", "test", "--jq", ".token")))
	return c
}

func eachCrashTest(t *testing.T, test func(*crashTest)) {
	for _, job := range crashJobs() {
		for _, victim := range []string{"client", "server"} {
			t.Run(job.name+"/"+victim, func(t *testing.T) {
				t.Parallel()
				test(newCrashTest(t, job, victim == "server"))
			})
		}
	}
}

// The kills fall on both streams: the one with the content, and the one with
// the requests or acknowledgements, where a step is done but not yet known.
func TestAKillAtAnyByteLosesNothing(t *testing.T) {
	eachCrashTest(t, func(c *crashTest) {
		const size = 3 * mebibyte
		c.makeSource(0, size)
		check(c.T, os.Mkdir(c.Path("clean"), 0o700))
		var length [2]int64
		length[faultproxy.Up] = c.traffic(faultproxy.Up, func() {
			length[faultproxy.Down] = c.traffic(faultproxy.Down, func() { c.run(c.args("clean")...) })
		})

		type point struct {
			direction faultproxy.Direction
			at        int64
		}
		back := faultproxy.Up + faultproxy.Down - c.direction
		points := []point{{c.direction, length[c.direction] - 1}, {c.direction, length[c.direction]}, {back, length[back] - 50}}
		random := rand.New(rand.NewPCG(*crashSeed, uint64(len(c.Name()))))
		for i := range *crashes {
			direction := []faultproxy.Direction{c.direction, back}[i%2]
			points = append(points, point{direction, 1 + random.Int64N(length[direction])})
		}

		kills := 0
		for round, p := range points {
			target := fmt.Sprintf("copy%02d", round)
			c.Logf("%s: a kill at byte %d of %d", target, p.at, length[p.direction])
			if c.direction == faultproxy.Up {
				c.makeSource(1+round, size) // The server has not seen these bytes.
			}
			old := c.makeTarget(target, round%2 == 1)
			if client := c.pauseAt(p.direction, p.at, c.args(target)...); client != nil {
				kills++
				c.crash(client, target, old)
			}
			c.complete(target)
		}
		if kills < len(points)/2 {
			c.Errorf("only %d of %d kills happened", kills, len(points))
		}
	})
}

// One transfer is killed again and again. Starting afresh after the last kill
// alone would send 1.75 times the content.
func TestWhatArrivedBeforeAKillIsNotSentAgain(t *testing.T) {
	eachCrashTest(t, func(c *crashTest) {
		const size, kills, target = 32 * mebibyte, 3, "copy"
		c.makeSource(0, size)
		c.makeTarget(target, false)
		if c.killsServer && c.direction == faultproxy.Up {
			// A killed server keeps what it acknowledged, and the rest only by chance.
			c.line += " --chunk-size 2MiB"
		}
		receiver := map[faultproxy.Direction]string{faultproxy.Up: "data", faultproxy.Down: target}[c.direction]
		sent := c.traffic(c.direction, func() {
			for range kills {
				client := c.pauseAt(c.direction, size/(kills+1)+12345, c.args(target)...)
				if client == nil {
					c.Fatal("the transfer ended before the kill")
				}
				c.awaitStableSize(receiver)
				if c.killsServer {
					c.Kill(c.server)
					c.serve()
				}
				client.kill()
				c.noPartialFile(target, nil)
			}
			c.complete(target)
		})
		c.Logf("%.2f times the content was sent", float64(sent)/size)
		if sent > size*3/2 {
			c.Errorf("%d bytes were sent for %d of content", sent, size)
		}
	})
}

func (c *crashTest) args(target string) []string {
	return append(strings.Fields(fmt.Sprintf(c.line, target)), "--confirm")
}

func (c *crashTest) makeSource(seed, large int) {
	sizes := map[string]int{largeFile: large}
	for i := range c.small {
		sizes[fmt.Sprintf("part%d/%02d.bin", i%3, i)] = i * i * 300
	}
	c.want = c.writeRandom("source", seed, sizes)
	if c.direction == faultproxy.Down {
		c.run("put", "-r", "source", "source")
	}
}

// makeTarget prepares a folder for the copy. An occupied one has an older file
// under the name of the large one, which it returns.
func (c *crashTest) makeTarget(target string, occupied bool) sums {
	check(c.T, os.Mkdir(c.Path(target), 0o700))
	if !occupied {
		return nil
	}
	name := largeFile
	if c.zips() {
		name = archiveFile
	}
	old := c.writeRandom(target, -1, map[string]int{name: 1000})
	if c.direction == faultproxy.Up {
		c.run("put", "-r", target, target)
	}
	return old
}

func (c *crashTest) zips() bool { return strings.Contains(c.line, "--zip") }

// crash kills the victim. A client that loses its server must carry on alone.
func (c *crashTest) crash(client *pausedCommand, target string, old sums) {
	if !c.killsServer {
		client.kill()
		c.noPartialFile(target, old)
		return
	}
	c.Kill(c.server)
	c.serve()
	if c.direction == faultproxy.Up {
		c.noPartialFile(target, old)
	}
	c.finish(client)
	c.wantFiles(c.copied(target, nil), c.want)
}

// complete runs the same command again, which must leave the copy and nothing else.
func (c *crashTest) complete(target string) {
	c.Helper()
	c.run(c.args(target)...)
	c.wantFiles(c.copied(target, nil), c.want)
	c.wantFiles(c.local("state"), sums{})
}

// noPartialFile requires that each final name holds all of the old content or
// all of the new, and is missing only if it was before.
func (c *crashTest) noPartialFile(target string, old sums) {
	c.Helper()
	got := c.copied(target, old)
	for name, want := range c.want {
		if got[name] != want && got[name] != old[name] {
			c.Fatalf("after the kill, %s/%s is neither the old file nor the new", target, name)
		}
	}
}

// copied is what the target holds, with a new archive replaced by its files.
func (c *crashTest) copied(target string, old sums) sums {
	c.Helper()
	if c.direction == faultproxy.Up {
		return c.remote(target)
	}
	got := c.local(target)
	if got[archiveFile] != old[archiveFile] {
		delete(got, archiveFile)
		maps.Copy(got, c.unzipped(filepath.Join(target, archiveFile), "source"))
	}
	return got
}

// awaitStableSize waits until a folder stops growing. Bytes that the proxy has passed on
// may still be in the kernel's buffers, and those have not arrived.
func (c *proxiedClient) awaitStableSize(folder string) {
	for last, still := int64(-1), 0; still < 3; still++ {
		time.Sleep(15 * time.Millisecond)
		var size int64
		_ = filepath.Walk(c.Path(folder), func(_ string, info fs.FileInfo, err error) error {
			if err == nil { // Files come and go meanwhile.
				size += info.Size()
			}
			return nil
		})
		if size != last {
			last, still = size, 0
		}
	}
}

// serve starts the server on a new port; clients keep the proxy's address.
func (c *crashTest) serve() {
	c.server = c.Serve()
	c.origin = c.server.URL
	c.proxy.Retarget(c.origin)
}

// --timeout bounds silence. The pauses here add up to over twice as long.
func TestASteadyTransferOutlastsTheTimeout(t *testing.T) {
	const size, pause = 48 * mebibyte, 50 * time.Millisecond
	for _, job := range crashJobs() {
		t.Run(job.name, func(t *testing.T) {
			t.Parallel()
			c := newCrashTest(t, job, false)
			c.makeSource(0, size)
			c.makeTarget("copy", false)
			var drip func()
			drip = func() {
				time.Sleep(pause)
				c.proxy.After(c.direction, mebibyte, drip)
			}
			drip()
			c.flags = []string{"--timeout", "1s"}
			c.complete("copy")
		})
	}
}
