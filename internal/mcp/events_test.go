package mcp_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

// eventPoller polls for one event, and keeps its cursor.
type eventPoller struct {
	client                  servertest.Client
	name, arguments, cursor string
}

func newEventPoller(c servertest.Client, name, arguments string) *eventPoller {
	f := &eventPoller{c, name, arguments, "null"}
	f.poll("").Has("result.events", "[]").Has("result.truncated", "false")
	return f
}

func (f *eventPoller) poll(more string) servertest.Reply {
	reply := postRPC(f.client, "", "events/poll", fmt.Sprintf(`{"name":%q,"arguments":%s,"cursor":%s%s}`, f.name, f.arguments, f.cursor, more))
	f.cursor = gjson.Get(reply.Body, "result.cursor").Raw
	return reply
}

func addNote(c servertest.Client, folder, title string) servertest.Reply {
	return c.Do(http.MethodPost, "/api/v1/notes", servertest.JSON{"folder": folder, "title": title}).Want(http.StatusCreated)
}

// producerInputs gives, for each event, a function that prepares the input with which its action produces it.
func producerInputs(c servertest.Client) map[string]func() string {
	made := func(tool, arguments string) gjson.Result {
		return gjson.Parse(postCall(c, "", tool, arguments).Has("error", "").Has("result.isError", "").Text("result.content.0.text"))
	}
	count := 0
	fresh := func() string { count++; return fmt.Sprint("item", count) }
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	upload := func(metadata, content string) string {
		location := made("create_upload", `{"headers":{"Tus-Resumable":"1.0.0","Upload-Length":"1","Upload-Metadata":"`+metadata+`"}}`).Get("headers.location").Str
		return fmt.Sprintf(`{"path":{"id":%q},"headers":{"Tus-Resumable":"1.0.0","Upload-Offset":"0"},"body":%q}`, location[strings.LastIndex(location, "/")+1:], encode(content))
	}
	newItem := func(more string) func() string {
		return func() string { return `{"body":{"title":"` + fresh() + `"` + more + "}}" }
	}
	newNote, newTask, newEvent := newItem(""), newItem(""), newItem(`,"start":"2027-03-04T09:00"`)
	note := func() gjson.Result { return made("create_note", newNote()) }
	task := func() gjson.Result { return made("create_task", newTask()) }
	event := func() gjson.Result { return made("create_event", newEvent()) }
	file := func() gjson.Result {
		path := fresh()
		made("patch_upload", upload("path "+encode(path), "a"))
		return made("stat_file", `{"path":{"path":"`+path+`"}}`)
	}
	on := func(create func() gjson.Result, more string) func() string {
		return func() string {
			item := create()
			return fmt.Sprintf(`{"path":{"id":%s},"headers":{"If-Match":%s}%s}`, item.Get("id").Raw, item.Get("etag").Raw, more)
		}
	}
	return map[string]func() string{
		"note.added": newNote, "note.changed": on(note, `,"body":{"body":"More"}`),
		"note.moved": on(note, `,"body":{"folder":"Old"}`), "note.removed": on(note, ""),
		"file.added": func() string { return upload("path "+encode(fresh()), "a") },
		"file.changed": func() string {
			old := file()
			return upload("path "+encode(old.Get("path").Str)+",if_match "+encode(old.Get("etag").Str), "b")
		},
		"file.moved": on(file, `,"body":{"to":"Old/file"}`), "file.removed": on(file, ""),
		"reminder.fired": func() string {
			made("create_task", newItem(`,"reminders":["now"]`)())
			return "{}"
		},
		"task.added": newTask, "task.changed": on(task, ""), "task.removed": on(task, ""),
		"calendar_event.added": newEvent, "calendar_event.changed": on(event, `,"body":{"title":"Later"}`), "calendar_event.removed": on(event, ""),
	}
}

func TestEveryDeclaredEventHasARealProducer(t *testing.T) {
	s := servertest.Start(t)
	actions, err := registry.Embedded()
	if err != nil {
		t.Fatal(err)
	}
	inputs, listed := producerInputs(s.Client), postRPC(s.Client, "", "events/list", "{}")
	listed.Has("result.events.#", fmt.Sprint(len(inputs)))
	for _, summary := range actions.Summaries("") {
		action, err := actions.Action(summary.ID)
		if err != nil {
			t.Fatal(err)
		}
		for _, event := range action.Events {
			if inputs[event.Name] == nil {
				t.Fatalf("%s declares %s: add an input that produces it to producerInputs", action.ID, event.Name)
			}
			input := inputs[event.Name]()
			subscriber := newEventPoller(s.Client, event.Name, "{}")
			postCall(s.Client, "", action.ID, input).Has("error", "").Has("result.isError", "")
			payload := `["` + strings.Join(slices.Sorted(slices.Values(event.Payload)), `","`) + `"]`
			subscriber.poll("").Has("result.events.#.name", `["`+event.Name+`"]`).Has("result.events.0.data.@keys", payload)
			listed.Has(`result.events.#(name=="`+event.Name+`").payloadSchema.properties.@keys`, payload)
		}
	}
}

func TestEventsKeepToTheFilterAndTheCredential(t *testing.T) {
	s := servertest.Start(t)
	const paths = "result.events.#.data.path"
	all, inFolder := newEventPoller(s.Client, "note.added", "null"), newEventPoller(s.Client, "note.added", `{"folder":"A"}`)
	limited, member := newEventPoller(s.AppPassword(true, "B"), "note.added", "{}"), newEventPoller(s.Member("member"), "note.added", "{}")
	notes := []servertest.Reply{addNote(s.Client, "A", "One"), addNote(s.Client, "B", "Two")}
	all.poll("").Has(paths, `["A/One.md","B/Two.md"]`)
	all.poll("").Has(paths, "[]").Has("result.hasMore", "false")
	inFolder.poll("").Has(paths, `["A/One.md"]`)
	limited.poll("").Has(paths, `["B/Two.md"]`)
	member.poll("").Has(paths, "[]")

	one := newEventPoller(s.Client, "note.removed", `{"id":"`+notes[1].Text("id")+`"}`)
	for _, note := range notes {
		s.Do(http.MethodDelete, "/api/v1/notes/"+note.Text("id"), nil, "If-Match", note.Text("etag"))
	}
	one.poll("").Has(paths, `["B/Two.md"]`)
	postRPC(s.Client, "?area=tasks&read_only&compact", "events/list", "{}").Has("result.events.#.name|@ugly", `["task.added","task.changed","task.removed"]`)
}

func TestEventsArriveOnceAndInOrderAtAnyPageSize(t *testing.T) {
	s := servertest.Start(t)
	random, subscriber := rand.New(rand.NewPCG(1, 2)), newEventPoller(s.Client, "note.added", "{}")
	var want, got []string
	for i := range 40 { // With their folders, more changes than one poll reads.
		want = append(want, addNote(s.Client, fmt.Sprint(i, strings.Repeat("/a", random.IntN(12))), "Note").Text("id"))
	}
	start := subscriber.cursor
	for _, most := range []int{1, 7, 1000} {
		subscriber.cursor, got = start, nil
		for more := true; more; {
			page := subscriber.poll(fmt.Sprint(`,"maxEvents":`, most))
			ids := gjson.Get(page.Body, "result.events.#.data.id").Array()
			for _, id := range ids[:min(len(ids), most)] {
				got = append(got, id.Str)
			}
			more = page.Text("result.hasMore") == "true"
		}
		if !slices.Equal(got, want) {
			t.Errorf("%d at a time: got %q, want %q", most, got, want)
		}
	}
}

func TestEventsReportAGap(t *testing.T) {
	s := servertest.Start(t)
	subscriber := newEventPoller(s.Client, "note.added", "{}")
	s.Advance(-time.Hour)
	addNote(s.Client, "", "Old")
	s.Advance(time.Hour)
	addNote(s.Client, "", "New")
	subscriber.poll(`,"maxAgeMs":1800000`).Has("result.events.#.data.path", `["New.md"]`).Has("result.truncated", "true")

	subscriber.cursor = newEventPoller(servertest.Start(t).Client, "note.added", "{}").cursor
	subscriber.poll("").Has("result.events", "[]").Has("result.truncated", "true")
	addNote(s.Client, "", "After")
	subscriber.poll("").Has("result.events.#.data.path", `["After.md"]`).Has("result.truncated", "false")
}

func TestEventsRefuseBadRequests(t *testing.T) {
	s := servertest.Start(t)
	for params, code := range map[string]string{
		`{}`:                                                 "-32602",
		`{"name":"note.burnt"}`:                              "-32023",
		`{"name":"task.added"}`:                              "-32023",
		`{"name":"note.added","cursor":7}`:                   "-32602",
		`{"name":"note.added","cursor":"7"}`:                 "-32602",
		`{"name":"note.added","maxEvents":-1}`:               "-32602",
		`{"name":"note.added","arguments":{"id":"x"}}`:       "-32602",
		`{"name":"note.moved","arguments":{"id":""}}`:        "-32602",
		`{"name":"note.added","arguments":{"folder":7}}`:     "-32602",
		`{"name":"note.added","arguments":{"folder":"../"}}`: "-32602",
	} {
		postRPC(s.Client, "?area=notes", "events/poll", params).Has("error.code", code)
	}
	postRPC(s.As(s.Mint("account")), "", "events/poll", `{"name":"note.added"}`).Has("error.code", "-32024")
}
