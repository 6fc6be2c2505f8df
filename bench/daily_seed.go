package main

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/calternal/calternal/internal/server/area/files/uploads"
)

// seedHistory creates a Home that holds the history, written oldest first.
func (b *bench) seedHistory(ctx context.Context, h history) (dir string, err error) {
	return b.seed(ctx, func(o owner) error {
		progress("importing %d events", h.events())
		if err := o.importEvents(ctx, h); err != nil {
			return err
		}
		err := inBatches(ctx, h.repeating, 1, func(n, _ int) error {
			_, err := o.create(ctx, "tasks", h.repeatingTask(n))
			return err
		})
		if err != nil || h.endless {
			return err
		}
		progress("creating %d Notes, %d photos and %[2]d Tasks", h.count(1), h.count(2))
		if err := o.upload(ctx, h.count(1), h.note); err != nil {
			return err
		}
		if err := o.upload(ctx, h.count(2), h.photo); err != nil {
			return err
		}
		return o.createTasks(ctx, h)
	})
}

func (o owner) createTasks(ctx context.Context, h history) error {
	return inBatches(ctx, h.count(2), 1, func(n, _ int) error {
		body, done := h.task(n)
		id, err := o.create(ctx, "tasks", body)
		if err == nil && done {
			_, err = o.post(ctx, "tasks/"+id+"/done", "application/json", nil)
		}
		return err
	})
}

func (o owner) importEvents(ctx context.Context, h history) error {
	return inBatches(ctx, h.events(), 1000, func(from, to int) error {
		reply, err := o.post(ctx, "calendar/import", "text/calendar", h.calendar(from, to))
		if err == nil && reply.Get("created").Int() != int64(to-from) {
			err = fmt.Errorf("an import of %d events answered %.500s", to-from, reply.Raw)
		}
		return err
	})
}

func (o owner) upload(ctx context.Context, count int, file func(n int) (string, []byte)) error {
	return inBatches(ctx, count, uploads.MaxPackEntries, func(from, to int) error {
		var pack bytes.Buffer
		archive := tar.NewWriter(&pack)
		for n := to - 1; n >= from; n-- {
			path, content := file(n)
			sum := map[string]string{"CALTERNAL.sha256": fmt.Sprintf("%x", sha256.Sum256(content))}
			if err := archive.WriteHeader(&tar.Header{Name: path, Size: int64(len(content)), PAXRecords: sum}); err != nil {
				return err
			}
			if _, err := archive.Write(content); err != nil {
				return err
			}
		}
		if err := archive.Close(); err != nil {
			return err
		}
		reply, err := o.post(ctx, "packs/upload", "application/x-tar", pack.Bytes())
		if failed := reply.Get(`items.#(status!="created")`); failed.Exists() {
			return fmt.Errorf("upload: %s", failed.Raw)
		}
		return err
	})
}
