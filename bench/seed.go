package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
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

// seedNotes creates a Home through the real API handler, so that it has every revision,
// index entry and change-log row that a user's would.
func (l *lab) seedNotes(ctx context.Context, count int) (h home, err error) {
	progress("creating %d Notes", count)
	if h.dir, err = os.MkdirTemp(l.homes, "home-"); err != nil {
		return h, err
	}
	s, err := server.Open(ctx, h.dir, server.Options{Create: true})
	if err != nil {
		return h, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()

	owner := s.OwnerHandler()
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.NumCPU())
	for i := 0; i < count && running.Err() == nil; i++ {
		group.Go(func() error {
			id, err := createNote(running, owner, i)
			if i == count/2 {
				h.noteID = id
			}
			return err
		})
	}
	err = errors.Join(group.Wait(), ctx.Err())
	return h, err
}

func createNote(ctx context.Context, owner http.Handler, n int) (id string, err error) {
	body := fmt.Sprintf(`{"title":"Note %06d","body":"# Day %d\n\n%s"}`, n, n, strings.Repeat(noteText+`\n`, 10))
	request := httptest.NewRequestWithContext(ctx, http.MethodPost, "/api/v1/notes", strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	reply := httptest.NewRecorder()
	owner.ServeHTTP(reply, request)
	if reply.Code != http.StatusCreated {
		return "", fmt.Errorf("create Note %d: status %d: %s", n, reply.Code, reply.Body)
	}
	return gjson.GetBytes(reply.Body.Bytes(), "id").String(), nil
}
