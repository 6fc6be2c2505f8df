package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/calternal/calternal/internal/server"
)

// callsPerAgent stays within an agent's burst of reads.
const callsPerAgent = 2500

// saveLargeHome makes the data folder in which 'tools/parity --time' plays its plans.
// No name in it is one that a plan uses.
func saveLargeHome(ctx context.Context, dir string, notes int) (err error) {
	s, err := server.Open(ctx, dir, server.Options{Create: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if !s.Created() {
		return fmt.Errorf("%s holds data already; name a new folder", dir)
	}
	o, share := owner{s.OwnerHandler(), s.Handler()}, func(every int) int { return max(notes/every, 1) }
	h := history{now: time.Now().UTC(), notes: notes, years: 10}
	events, photos := h, h
	events.notes, photos.notes = 5*notes, share(10)
	for _, step := range []struct {
		name string
		fill func() error
	}{
		{"Notes", func() error { return o.upload(ctx, notes, h.note) }},
		{"files", func() error { return o.upload(ctx, notes, h.file) }},
		{"photos", func() error { return o.upload(ctx, photos.count(2), photos.photo) }},
		{"events", func() error { return o.importEvents(ctx, events) }},
		{"Tasks", func() error { return o.createTasks(ctx, h) }},
		{"Office resources", func() error { return o.fillOffice(ctx, share(200), share(20)) }},
		{"audit rows", func() error { return o.fillAudit(ctx, share(5)) }},
	} {
		progress("creating %s", step.name)
		if err := step.fill(); err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
	}
	return nil
}

// file is plain text. One in ten is in a single crowded folder.
func (h history) file(n int) (path string, content []byte) {
	folder := "Archive/" + h.date(n, 1).Format("2006/01")
	if n%10 == 0 {
		folder = "Downloads"
	}
	return fmt.Sprintf("%s/file %d.txt", folder, n), []byte(newWordSource(4, n).words(12))
}

// fillOffice creates so many resources of each kind, and one more board with the cards.
func (o owner) fillOffice(ctx context.Context, each, cards int) error {
	kinds := []string{"docs", "boards", "decks", "workbooks", "forms", "mindmaps", "workflows", "image-projects"}
	err := inBatches(ctx, each*len(kinds), 1, func(n, _ int) error {
		kind, body := kinds[n%len(kinds)], fmt.Sprintf(`{"name":"Resource %d"}`, n)
		if kind == "docs" {
			body = fmt.Sprintf(`{"title":"Resource %d","content":%q}`, n, newWordSource(5, n).words(300))
		}
		_, err := o.create(ctx, kind, body)
		return err
	})
	if err != nil {
		return err
	}
	board, err := o.create(ctx, "boards", `{"name":"Backlog"}`)
	if err != nil {
		return err
	}
	return inBatches(ctx, cards, 1, func(n, _ int) error {
		_, err := o.create(ctx, "boards/"+board+"/cards", fmt.Sprintf(`{"title":%q}`, newWordSource(6, n).words(5)))
		return err
	})
}

// fillAudit has agents call through the gateway, which records every call.
func (o owner) fillAudit(ctx context.Context, calls int) error {
	return inBatches(ctx, calls, callsPerAgent, func(from, to int) error {
		agent, err := o.post(ctx, "agents", "application/json", fmt.Appendf(nil, `{"name":"reader-%d"}`, from))
		bot := owner{handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.Header.Set("Authorization", "Bearer "+agent.Get("token").Str)
			o.public.ServeHTTP(w, r)
		})}
		for n := from; n < to && err == nil; n++ {
			_, err = bot.create(ctx, "actions/call", fmt.Sprintf(`{"id":"%d","action":"arinova.doc.list_docs","arguments":{}}`, n))
		}
		return err
	})
}
