package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// clientsPerSharedNote is how many clients race to append to one Note.
const clientsPerSharedNote = 10

var errLostRace = errors.New("another client wrote first")

// A loadClient is one user of the API, with a connection of its own. Each of its writes
// carries a marker, a word that no other write has.
type loadClient struct {
	server      *remote
	http        *http.Client
	number      int
	own, shared string // the routes of its Notes
	etag        string // of its own Note

	markers       int
	acknowledged  []string // the markers of the writes that the server acknowledged
	reads, writes []time.Duration
	failures      []error
}

func newLoadClient(server *remote, number int) *loadClient {
	return &loadClient{server: server, number: number, http: &http.Client{Transport: &http.Transport{}}}
}

// newLoadClients connects the clients and creates their Notes.
func newLoadClients(ctx context.Context, server *remote, clients int) ([]*loadClient, error) {
	var group []*loadClient
	var shared string
	for n := range clients {
		c := newLoadClient(server, n)
		create := func(kind string) (gjson.Result, error) {
			return c.call(ctx, http.MethodPost, "/notes", "", fmt.Sprintf(`{"title":"%s %d","body":%q}`, kind, n, noteText))
		}
		if n%clientsPerSharedNote == 0 {
			note, err := create("Shared")
			if err != nil {
				return nil, err
			}
			shared = "/notes/" + note.Get("id").Str
		}
		note, err := create("Own")
		if err != nil {
			return nil, err
		}
		c.own, c.etag, c.shared = "/notes/"+note.Get("id").Str, note.Get("etag").Str, shared
		c.reads, c.writes = nil, nil
		group = append(group, c)
	}
	return group, nil
}

func (c *loadClient) work(ctx context.Context, until time.Time) {
	choices := rand.New(rand.NewPCG(1, uint64(c.number)))
	for time.Now().Before(until) && ctx.Err() == nil {
		if err := c.step(ctx, choices.IntN(20)); err != nil {
			c.failures = append(c.failures, err)
		}
	}
}

// step does one of twenty things, of which five write.
func (c *loadClient) step(ctx context.Context, choice int) (err error) {
	var note gjson.Result
	switch choice {
	case 0:
		_, err = c.write(ctx, "/notes", "", `{"folder":"New","title":%q}`)
	case 1:
		_, err = c.write(ctx, "/tasks", "", `{"title":%q}`)
	case 2, 3:
		if note, err = c.write(ctx, c.own+"/append", c.etag, `{"text":%q}`); err == nil {
			c.etag = note.Get("etag").Str
		}
	case 4:
		if note, err = c.get(ctx, c.shared); err == nil {
			_, err = c.write(ctx, c.shared+"/append", note.Get("etag").Str, `{"text":%q}`)
		}
		// Refusing the slower writer is how the server keeps the quicker one's text.
		if errors.Is(err, errLostRace) {
			return nil
		}
	case 5, 6:
		_, err = c.get(ctx, "/notes?limit=20")
	case 7, 8:
		_, err = c.get(ctx, "/tasks?limit=20")
	case 9:
		_, err = c.get(ctx, "/search?limit=10&query=shared")
	default:
		if note, err = c.get(ctx, c.own); err == nil && note.Get("etag").Str != c.etag {
			err = fmt.Errorf("%s has the etag %s, but its last write gave %s", c.own, note.Get("etag").Str, c.etag)
		}
	}
	return err
}

func (c *loadClient) get(ctx context.Context, route string) (gjson.Result, error) {
	return c.call(ctx, http.MethodGet, route, "", "")
}

// write posts format with a new marker in it.
func (c *loadClient) write(ctx context.Context, route, etag, format string) (gjson.Result, error) {
	c.markers++
	marker := fmt.Sprintf("c%dw%d", c.number, c.markers)
	reply, err := c.call(ctx, http.MethodPost, route, etag, fmt.Sprintf(format, marker))
	if err == nil {
		c.acknowledged = append(c.acknowledged, marker)
	}
	return reply, err
}

// call sends one request and records the time to the end of its reply.
func (c *loadClient) call(ctx context.Context, method, route, etag, body string) (gjson.Result, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.server.url+"/api/v1"+route, strings.NewReader(body))
	if err != nil {
		return gjson.Result{}, err
	}
	request.Header.Set("Authorization", "Bearer "+c.server.token)
	if etag != "" {
		request.Header.Set("If-Match", etag)
	}
	times := &c.reads
	if method != http.MethodGet {
		request.Header.Set("Content-Type", "application/json")
		times = &c.writes
	}
	defer func(start time.Time) { *times = append(*times, time.Since(start)) }(time.Now())
	response, err := c.http.Do(request)
	if err != nil {
		return gjson.Result{}, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode == http.StatusPreconditionFailed {
		err = fmt.Errorf("%s %s: %w", method, route, errLostRace)
	} else if response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %s", method, route, response.Status, reply)
	}
	return gjson.ParseBytes(reply), err
}

// audit counts how often each word is stored, as a title or in one of the clients' Notes.
func audit(ctx context.Context, server *remote, group []*loadClient) (map[string]int, error) {
	auditor, stored := newLoadClient(server, 0), map[string]int{}
	defer auditor.http.CloseIdleConnections()
	for _, list := range []string{"/notes", "/tasks"} {
		for route := list; route != ""; {
			page, err := auditor.get(ctx, route)
			if err != nil {
				return nil, err
			}
			for _, title := range page.Get("items.#.title").Array() {
				stored[title.Str]++
			}
			if route = ""; page.Get("next_cursor").Str != "" {
				route = list + "?cursor=" + url.QueryEscape(page.Get("next_cursor").Str)
			}
		}
	}
	notes := map[string]bool{}
	for _, c := range group {
		notes[c.own], notes[c.shared] = true, true
	}
	for route := range notes {
		note, err := auditor.get(ctx, route)
		if err != nil {
			return nil, err
		}
		for word := range strings.FieldsSeq(note.Get("body").Str) {
			stored[word]++
		}
	}
	return stored, nil
}
