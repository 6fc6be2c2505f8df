package server_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/testkit/passkeytest"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

type object = servertest.JSON

// fill runs an INSERT that selects from n, which counts from 1 to rows.
func fill(s *servertest.Server, rows int, insert string) {
	s.Write(func(tx *store.Tx) error {
		return tx.Exec("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?) INSERT INTO "+insert, rows)
	})
}

// refused wants a refusal that names the limit and a next step.
func refused(t *testing.T, reply servertest.Reply, status int, code string, limit int) {
	t.Helper()
	reply.Fails(status, code)
	if !strings.Contains(reply.Text("error.message"), strconv.Itoa(limit)) || reply.Text("error.details.hint") == "" {
		t.Errorf("the refusal lacks the limit %d or a hint: %s", limit, reply.Body)
	}
}

func TestTheLastOneFitsAndTheNextIsRefused(t *testing.T) {
	s := servertest.Start(t)
	named := 0
	create := func(uri, key string) servertest.Reply {
		named++
		return s.Do(http.MethodPost, "/api/v1/"+uri, object{key: "n" + strconv.Itoa(named)})
	}
	newID := func(uri, key string) string { return create(uri, key).Want(http.StatusCreated).Text("id") }
	agent, space, board := "agents/"+newID("agents", "name"), "spaces/"+newID("spaces", "name"), "boards/"+newID("boards", "name")
	card := board + "/cards/" + newID(board+"/cards", "title")
	newID(card+"/comments", "text")
	s.Agent("talker").In(object{})
	var pixel bytes.Buffer
	if err := png.Encode(&pixel, image.NewGray(image.Rect(0, 0, 1, 1))); err != nil {
		t.Fatal(err)
	}
	assets := "/api/v1/image-projects/" + newID("image-projects", "name") + "/assets"
	addAsset := func() servertest.Reply { return s.Do(http.MethodPost, assets, object{"data": pixel.Bytes()}) }
	addAsset().Want(http.StatusCreated)
	put := func(uri string, body any) servertest.Reply { return s.Do(http.MethodPut, "/api/v1/"+uri, body) }

	// Each fill leaves room for one more.
	for _, c := range []struct {
		limit, rows int
		fill        string
		add         func() servertest.Reply
	}{
		{500, 499, "agent_grants SELECT 1, 'note', i, 'viewer' FROM n",
			func() servertest.Reply { return put(agent+"/grants/note/"+newID("notebooks", "name"), object{}) }},
		{1000, 999, "space_resources SELECT 1, 'doc', i FROM n",
			func() servertest.Reply { return put(space+"/resources/doc/"+newID("docs", "title"), nil) }},
		{1000, 998, "conversations SELECT i, agent, user, public, created_at FROM n, conversations",
			func() servertest.Reply { return s.Do(http.MethodPost, "/api/v1/agents/talker/conversations", object{}) }},
		{100, 97, "agents (id, user, name, created_at) SELECT i, user, i, created_at FROM n, agents WHERE key = 1",
			func() servertest.Reply { return create("agents", "name") }},
		{100, 98, "spaces (id, user, name, created_at) SELECT i, user, i, created_at FROM n, spaces",
			func() servertest.Reply { return create("spaces", "name") }},
		{500, 498, "image_assets SELECT NULL, i, project, name, media_type, 1, 1, size, sha256, created_at, data FROM n, image_assets", addAsset},
		{1000, 998, "kanban_comments SELECT NULL, i, card, author, by_agent, created_at, text FROM n, kanban_comments",
			func() servertest.Reply { return create(card+"/comments", "text") }},
		{10_000, 9998, `kanban_cards (id, board, column_id, rank, version, title, due, label_ids, created_at, updated_at, description)
			SELECT i, board, column_id, rank + i, 1, title, due, label_ids, created_at, updated_at, '' FROM n, kanban_cards`,
			func() servertest.Reply { return create(board+"/cards", "title") }},
	} {
		fill(s, c.rows, c.fill)
		if last := c.add(); last.Status >= 300 {
			t.Fatalf("%.20s: the last one gave %s", c.fill, last.Body)
		}
		refused(t, c.add(), http.StatusConflict, "limit_reached", c.limit)
	}

	for range 100 {
		newID(board+"/labels", "name")
	}
	refused(t, create(board+"/labels", "name"), http.StatusConflict, "limit_reached", 100)

	// A Space is no way round the limit on an agent's notebooks.
	other := "spaces/1"
	put(other+"/resources/note/"+newID("notebooks", "name"), nil).Want(http.StatusNoContent)
	refused(t, put(other+"/"+agent, object{}), http.StatusConflict, "limit_reached", 500)
}

func TestTheLimitsOnCalendars(t *testing.T) {
	s := servertest.Start(t)
	const calendars = "/api/v1/calendars"
	create := func(name string) servertest.Reply { return s.Do(http.MethodPost, calendars, object{"name": name}) }
	create("First").Want(http.StatusCreated)
	old := create("Old").Want(http.StatusCreated)
	uri := calendars + "/" + old.Text("id")
	trashed := s.Do(http.MethodDelete, uri, nil, "If-Match", old.Text("etag")).Want(http.StatusOK)
	held, _ := strconv.Atoi(s.Get(calendars).Text("items.#"))
	fill(s, 999-held, "calendars (id, user, name, is_default, read_only, archived, revision) SELECT i, 1, i, 0, 0, 0, 1 FROM n")
	last := create("Last").Want(http.StatusCreated)
	refused(t, create("More"), http.StatusConflict, "limit_reached", 1000)
	refused(t, s.Do(http.MethodPost, uri+"/restore", nil, "If-Match", trashed.Text("etag")), http.StatusConflict, "limit_reached", 1000)
	s.Do(http.MethodPatch, calendars+"/Last", object{"name": "Renamed"}, "If-Match", last.Text("etag")).Want(http.StatusOK)

	// Both are refused before anything is dialled.
	fill(s, 100, "subscriptions (id, calendar, url, host, checked_at, refreshed_at) SELECT i, i + 10, i, i, created_at, created_at FROM n, users")
	refused(t, s.Do(http.MethodPost, "/api/v1/calendar-subscriptions", object{"url": s.URL}), http.StatusConflict, "limit_reached", 100)
	fill(s, 20, "mail_accounts SELECT NULL, i, key, i, '', 993, 'tls', '', '', '', created_at FROM n, users")
	host, port, _ := strings.Cut(strings.TrimPrefix(s.URL, "http://"), ":")
	number, _ := strconv.Atoi(port)
	account := object{"name": "More", "host": host, "port": number, "username": "owner", "password": "secret"}
	refused(t, s.Do(http.MethodPost, "/api/v1/mail/accounts", account), http.StatusConflict, "limit_reached", 20)
}

func TestTheLimitOnPasskeys(t *testing.T) {
	s := servertest.Start(t)
	b := passkeytest.SignedIn(t, s, "owner")
	fill(s, 62, "passkeys SELECT NULL, i, user, name, host, handle, i, credential, created_at, NULL FROM n, passkeys")
	add := func() servertest.Reply {
		options := b.Step("passkeys/begin", nil)
		if options.Status != http.StatusOK {
			return options
		}
		return b.Step("passkeys/finish", object{"credential": passkeytest.NewAuthenticator(t, b.Passkey.Origin).Create(options)})
	}
	add().Want(http.StatusOK)
	refused(t, add(), http.StatusConflict, "too_many_passkeys", 64)
}

func TestTheLimitOnABody(t *testing.T) {
	s := servertest.Start(t)
	const doc, limit = `{"title": "Plan"}`, 1 << 20
	padded := doc + strings.Repeat(" ", limit-len(doc))
	s.Do(http.MethodPost, "/api/v1/docs", padded).Want(http.StatusCreated)
	refused(t, s.Do(http.MethodPost, "/api/v1/docs", padded+" "), http.StatusRequestEntityTooLarge, "too_large", limit)
}

func TestTheLimitOnTheNamesInACall(t *testing.T) {
	bot := servertest.Start(t).Agent("assistant")
	const list = "arinova.doc.list_docs"
	bot.Call(list, nil, object{"id": strings.Repeat("a", 200)}).Has("status", "success")
	for _, name := range []string{"id", "action", "taskId", "conversationId"} {
		bot.Call(list, nil, object{name: strings.Repeat("a", 201)}).Has("error.code", "INVALID_ARGUMENTS")
	}
}

func TestACalendarFileOfTinyParts(t *testing.T) {
	s := servertest.Start(t)
	preview := func(events string) servertest.Reply {
		return s.Do(http.MethodPost, "/api/v1/calendar/import/preview", "BEGIN:VCALENDAR\n"+events+"END:VCALENDAR\n", "Content-Type", "text/calendar")
	}
	event := func(uid, more string) string {
		return "BEGIN:VEVENT\nUID:" + uid + "\nDTSTART:20270101T100000Z\n" + more + "END:VEVENT\n"
	}
	preview(strings.Repeat("END:A\n", 10_001)).Want(http.StatusOK).Has("skipped.#", "10000").Has("more_skipped", "1")
	for _, more := range []string{strings.Repeat("X:\n", 100_000), "X:" + strings.Repeat("a", 16<<20) + "\n"} {
		preview(event("a", more)+event("b", "")).Want(http.StatusOK).
			Has("created", "1").Has("skipped.0.uid", "a").Has("skipped.0.reason", "it is larger than 16 MiB or 100000 lines")
	}
}

func TestOnlyTheFirstTagsOfANoteCount(t *testing.T) {
	s := servertest.Start(t)
	var text strings.Builder
	for i := range 10_001 {
		fmt.Fprintf(&text, "#t%d #t0 ", i)
	}
	s.Do(http.MethodPost, "/api/v1/uploads", text.String(), "Tus-Resumable", "1.0.0", "Upload-Length", strconv.Itoa(text.Len()),
		"Content-Type", "application/offset+octet-stream",
		"Upload-Metadata", "path "+base64.StdEncoding.EncodeToString([]byte("Tags.md"))).Want(http.StatusCreated)
	s.Get("/api/v1/notes?tag=t9999").Has("items.#", "1").Has("items.0.tags.#", "1000")
	s.Get("/api/v1/notes?tag=t10000").Has("items.#", "0")
}
