package check_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server/storage/blob"
	"github.com/calternal/calternal/internal/server/storage/check"
	"github.com/calternal/calternal/internal/server/storage/jobs"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

func TestOnlyAServerChecksInTheBackground(t *testing.T) {
	s := servertest.Start(t)
	s.Member("member").Do("POST", "/api/v1/notes", servertest.JSON{"title": "Plan", "body": strings.Repeat("plan ", tree.MaxInline)}).Want(201)
	files, _ := filepath.Glob(filepath.Join(s.Dir, "blobs", "??", "*"))
	if err := os.WriteFile(files[0], []byte(strings.Repeat("plot ", tree.MaxInline)), 0o600); err != nil {
		t.Fatal(err)
	}
	data, err := store.Open(t.Context(), s.Dir, store.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer data.Close()
	log := slog.New(slog.DiscardHandler)
	job := check.Checker{Data: data, Tree: tree.New(blob.New(s.Dir))}.Job(log)
	s.Write(func(tx *store.Tx) error { return jobs.Enqueue(tx, job.Name, nil) })
	const findings = "/api/v1/admin/check"

	runner := jobs.New(data, log, job)
	runner.Drain(t.Context())
	s.Get(findings).Has("checked_at", "").Has("damaged", "[]")

	ctx, stop := context.WithCancel(t.Context())
	var working sync.WaitGroup
	working.Go(func() { runner.Work(ctx) })
	defer working.Wait()
	defer stop()
	for s.Get(findings).Text("checked_at") == "" {
		time.Sleep(10 * time.Millisecond)
	}
	s.Get(findings).Has("damaged.#.user", `["member"]`).Has("damaged.0.path", "Plan.md")
}
