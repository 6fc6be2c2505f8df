package gateway_test

import (
	"flag"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server/area/agents/gateway"
	"github.com/calternal/calternal/internal/server/storage/store"
)

var update = flag.Bool("update", false, "rewrite testdata/audit.json")

func TestAuditRows(t *testing.T) {
	const secret = "classified"
	d := startDeletion(t)
	id := func(id string) body { return body{"id": id, "reason": secret, "metadata": body{"note": secret}} }
	doc := d.bot.Call("arinova_doc", sub("create_doc", body{"title": secret, "content": secret}), id("umbrella")).Text("result.id")
	d.bot.Call(getDoc, body{"docId": doc}, id("flat")).Has("result.content", secret)
	d.bot.Call(appendDoc, body{"docId": doc, "content": secret, "expectedVersion": 1}, id("dry"), body{"dryRun": true})
	d.bot.Call(getDoc, body{secret: secret}, id("invalid"))
	d.bot.Call(getDoc, body{"docId": secret + " words"}, id("missing"))
	d.bot.Call(secret+" words", nil, id("unknown"))
	d.Approve(d.ask(id("approved")))

	got := strings.NewReplacer(doc, "DOC", d.deck, "DECK", d.bot.ID, "AGENT").Replace(d.Get(auditURI).Text("items|@reverse|@pretty"))
	got = regexp.MustCompile(`"(traceId|ownerId|confirmationId|at|completedAt)": "[^"]+"`).ReplaceAllString(got, `"$1": "…"`)
	const file = "testdata/audit.json"
	if *update {
		if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile(file); got != strings.ReplaceAll(string(want), "\r\n", "\n") || strings.Contains(got, secret) {
		t.Errorf("the rows hold content, or differ from %s, which -update rewrites:\n%s", file, got)
	}
}

func TestANameInThePlaceOfAnIDIsNotAudited(t *testing.T) {
	s, bot, _ := start(t)
	id := bot.Call("arinova.calendar.create_calendar", body{"name": "Therapy"}).Text("result.id")
	bot.Call("arinova.calendar.get_calendar", body{"calendarId": "Therapy"}).Has("status", "success")
	if rows := s.Get(auditURI).Has("items.0.result.id", id).Body; strings.Contains(rows, "Therapy") {
		t.Errorf("the rows hold the name: %s", rows)
	}
}

func TestAuditIsFilteredPagedAndPruned(t *testing.T) {
	s, bot, doc := start(t)
	bot.Call(getDoc, body{"docId": doc}, body{"id": "old"})
	other := s.Agent("other")
	s.Advance(48 * time.Hour)
	other.Call(getDoc, body{"docId": doc}, body{"id": "theirs"})
	bot.Call(getDoc, body{"docId": doc}, body{"id": "new"})
	first := s.Get(auditURI+"?agent=bot&limit=1").Has("items.#.callId", `["new"]`)
	s.Get(auditURI+"?agent=bot&cursor="+first.Text("next_cursor")).Has("items.#.callId", `["old"]`)
	s.Member("member").Do(http.MethodGet, auditURI+"?agent="+bot.ID, nil).Want(404)

	data, err := store.Open(t.Context(), s.Dir, store.Options{Now: func() time.Time { return time.Now().Add(91 * 24 * time.Hour) }})
	if err != nil {
		t.Fatal(err)
	}
	defer data.Close()
	if err := data.Write(t.Context(), gateway.Prune); err != nil {
		t.Fatal(err)
	}
	s.Get(auditURI).Has("items.#.callId", `["new","theirs"]`)
}
