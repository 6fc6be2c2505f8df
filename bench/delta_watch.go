package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/ncruces/go-sqlite3"

	"github.com/calternal/calternal/internal/testkit/faultproxy"
)

const (
	commitEvery = 100 * time.Millisecond
	mostSent    = 30e6
)

// busyDatabase counts what a watch sends of a SQLite file, from after its first upload until
// the server has its last commit.
func (b *bench) busyDatabase(ctx context.Context, size, commits int) (r row, _ error) {
	dir, err := os.MkdirTemp(b.homes, "busy-")
	if err != nil {
		return r, err
	}
	path := filepath.Join(dir, "busy.db")
	db, err := sqlite3.Open(path)
	if err != nil {
		return r, err
	}
	defer db.Close()
	rows := size / 1024
	err = db.Exec(fmt.Sprintf(`CREATE TABLE t (id INTEGER PRIMARY KEY, data BLOB);
		WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) INSERT INTO t SELECT i, randomblob(1000) FROM n`, rows))
	if err != nil {
		return r, err
	}
	home, err := b.serveCounted(ctx)
	if err != nil {
		return r, err
	}
	defer home.stop()
	run, err := b.pair(ctx, home.remote, dir)
	if err != nil {
		return r, err
	}
	if _, _, err := b.run(ctx, run()); err != nil {
		return r, err
	}
	before := home.proxy.Bytes(faultproxy.Up)
	watcher := b.process(ctx, run().env, append(run().args, "--watch"))
	if err := watcher.Start(); err != nil {
		return r, err
	}
	defer func() { _, _ = watcher.Process.Kill(), watcher.Wait() }() // Wait reports the kill.
	for i := range commits {
		time.Sleep(commitEvery)
		if err := db.Exec(fmt.Sprintf("UPDATE t SET data = randomblob(1000) WHERE id = %d", 1+i*7919%rows)); err != nil {
			return r, err
		}
	}

	want, err := sumFile(path)
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for got := ""; err == nil && !strings.Contains(got, want); time.Sleep(commitEvery) {
		got, _, err = b.run(ctx, b.calternal("", "--local", home.dir, "action", "files", "stat", payloadName+"/busy.db", "--json"))
	}
	sent := home.proxy.Bytes(faultproxy.Up) - before
	return row{job: fmt.Sprintf("`sync run --watch`, %d commits to a SQLite file of %s, bytes sent", commits, humanize.Bytes(uint64(size))),
		figure: humanize.Bytes(uint64(sent)), target: "≤ 30 MB", met: sent <= mostSent, runs: 1}, err
}
