package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/calternal/calternal/internal/server"
)

// noteText is in the body of every seeded Note.
const noteText = "Water the seedlings before noon."

// A home is a seeded data folder that nothing holds open.
type home struct {
	dir    string
	noteID string // a Note from the middle
}

// An owner calls a Home's real API handler, so that what it seeds has every revision,
// index entry and change-log row that a user's would.
type owner struct {
	handler http.Handler
	public  http.Handler // for requests that bring a token of their own
}

// seed creates a Home and fills it.
func (b *bench) seed(ctx context.Context, fill func(owner) error) (dir string, err error) {
	if dir, err = os.MkdirTemp(b.homes, "home-"); err != nil {
		return "", err
	}
	s, err := server.Open(ctx, dir, server.Options{Create: true})
	if err != nil {
		return "", err
	}
	return dir, errors.Join(fill(owner{s.OwnerHandler(), s.Handler()}), s.Close())
}

// serveSeeded serves a new Home, once fill has filled it.
func (b *bench) serveSeeded(ctx context.Context, fill func(owner) error) (*remote, error) {
	dir, err := b.seed(ctx, fill)
	if err != nil {
		return nil, err
	}
	return b.serve(ctx, dir)
}

// post returns the reply, which must be a success. headers are pairs of a name and a value.
func (o owner) post(ctx context.Context, path, contentType string, body []byte, headers ...string) (gjson.Result, error) {
	request := httptest.NewRequestWithContext(ctx, http.MethodPost, "/api/v1/"+path, bytes.NewReader(body))
	request.Header.Set("Content-Type", contentType)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	reply := httptest.NewRecorder()
	o.handler.ServeHTTP(reply, request)
	if reply.Code >= http.StatusMultipleChoices {
		return gjson.Result{}, fmt.Errorf("POST %s: status %d: %s", path, reply.Code, reply.Body)
	}
	return gjson.ParseBytes(reply.Body.Bytes()), nil
}

func (o owner) create(ctx context.Context, path, body string) (id string, err error) {
	reply, err := o.post(ctx, path, "application/json", []byte(body))
	return reply.Get("id").String(), err
}

// inBatches covers the numbers below count on every core, highest batch first.
func inBatches(ctx context.Context, count, size int, do func(from, to int) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.NumCPU())
	for to := count; to > 0 && running.Err() == nil; to -= size {
		group.Go(func() error { return do(max(to-size, 0), to) })
	}
	return errors.Join(group.Wait(), ctx.Err())
}

func (b *bench) seedNotes(ctx context.Context, count int) (h home, err error) {
	progress("creating %d Notes", count)
	h.dir, err = b.seed(ctx, func(o owner) error {
		return inBatches(ctx, count, 1, func(n, _ int) error {
			id, err := o.create(ctx, "notes",
				fmt.Sprintf(`{"title":"Note %06d","body":"# Day %d\n\n%s"}`, n, n, strings.Repeat(noteText+`\n`, 10)))
			if n == count/2 {
				h.noteID = id
			}
			return err
		})
	})
	return h, err
}

// serveNotes serves a new Home of Notes, and returns the ID of one from the middle.
func (b *bench) serveNotes(ctx context.Context, count int) (r *remote, noteID string, err error) {
	h, err := b.seedNotes(ctx, count)
	if err == nil {
		r, err = b.serve(ctx, h.dir)
	}
	return r, h.noteID, err
}
