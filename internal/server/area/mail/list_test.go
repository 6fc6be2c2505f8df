package mail_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/testkit/mailtest"
)

// subjects returns the subjects on every page of a list.
func (r fixture) subjects(uri string) (all []string) {
	for cursor := ""; ; {
		page := r.Get(uri + "&cursor=" + cursor)
		for _, subject := range gjson.Get(page.Body, "items.#.subject").Array() {
			all = append(all, subject.Str)
		}
		if cursor = page.Text("next_cursor"); cursor == "" {
			return all
		}
	}
}

func TestListsFollowArrivalsAndExpunges(t *testing.T) {
	onBothServers(t, func(t *testing.T, r fixture) {
		random := rand.New(rand.NewPCG(6, 1))
		type mail struct{ minute, uid int }
		var model []mail
		for round, uid := 0, 0; round < 12; round++ {
			var arrivals []mailtest.Message
			for range random.IntN(4) {
				uid++
				m := mailtest.Compose(fmt.Sprint("Subject: ", uid), "", "text")
				minute := random.IntN(4) // out of order, with ties
				m.Received = m.Received.Add(time.Duration(minute) * time.Minute)
				arrivals, model = append(arrivals, m), append(model, mail{minute, uid})
			}
			must(t, r.imap.Deliver("INBOX", arrivals...))
			if i := random.IntN(2*len(model) + 1); i < len(model) {
				r.markDeleted(imap.UID(model[i].uid), true)
				model = slices.Delete(model, i, i+1)
			}
			if round == 8 {
				indexes, _ := filepath.Glob(filepath.Join(r.Dir, "cache", "mail", "*", "*.index"))
				must(t, os.Truncate(indexes[0], 28))
			}
			slices.SortFunc(model, func(a, b mail) int { return cmp.Or(b.minute-a.minute, b.uid-a.uid) })
			var want []string
			for _, m := range model {
				want = append(want, fmt.Sprint(m.uid))
			}
			if got := r.subjects(messages + "?limit=3"); !slices.Equal(got, want) {
				t.Fatalf("round %d: got %v, want %v", round, got, want)
			}
		}
	})
}

func TestACursorSurvivesItsMessageButNotARenumbering(t *testing.T) {
	onBothServers(t, func(t *testing.T, r fixture) {
		must(t, r.imap.Deliver("Archive", mailtest.Numbered(3)...))
		const archive = messages + "?mailbox=Archive&limit=1"
		first := r.Get(archive)
		id := first.Text("items.0.id")
		r.Get(archive+"&before="+first.Text("items.0.received_at")+"&before_id="+id).Has("items.0.subject", "Message 1")
		r.Do(http.MethodPost, messages+"/"+id+"/move", `{"mailbox":"inbox"}`).Has("mailbox", "INBOX")
		r.Get(archive+"&cursor="+first.Text("next_cursor")).Has("items.0.subject", "Message 1")

		old := r.Get(archive).Text("items.0.id")
		must(t, r.imap.With(func(c *imapclient.Client) error {
			err := c.Rename("Archive", "Älter", nil).Wait()
			_ = c.Create("Archive", nil).Wait() // Dovecot has made it again already
			return err
		}))
		must(t, r.imap.Deliver("Archive", mailtest.WithFiles(), mailtest.WithFiles()))
		r.Get(archive).Has("items.0.subject", "Files")
		r.Do(http.MethodGet, messages+"/"+old, nil).Want(http.StatusNotFound)
		r.Do(http.MethodGet, archive+"&cursor="+first.Text("next_cursor"), nil).Fails(http.StatusConflict, "cursor_expired")
		r.Get(messages+"?mailbox="+url.QueryEscape("Älter")).Has("items.#", "2")
		r.Do(http.MethodGet, messages+"?mailbox=Nowhere", nil).Want(http.StatusNotFound)
		page := r.Get("/api/v1/mail/mailboxes?limit=2").Has("items.#.unseen", "[1,2]")
		r.Get("/api/v1/mail/mailboxes?cursor="+page.Text("next_cursor")).Has("items.#.name", `["Älter"]`)
	})
}

func TestSearch(t *testing.T) {
	onBothServers(t, func(t *testing.T, r fixture) {
		r.deliver(append(mailtest.Numbered(3), mailtest.Compose("Subject: Bill", "Content-Type: text/plain; charset=utf-8", "", "The café invoice is due."))...)
		for query, want := range map[string]string{
			"query=invoice+due": "Bill", "query=%22due+invoice%22": "", "query=caf%C3%A9": "Bill", "from=nobody": "",
			"subject=message&to=owner": "Message 2,Message 1,Message 0", "query=x%0D%0AT9+LOGOUT": "", "subject=x%0D%0AT9+LOGOUT": "",
			"query=much&since=2026-03-02T09:01:00Z&before=2026-03-02T09:02:00Z": "Message 1", "query=much&flagged=true": "",
		} {
			if got := strings.Join(r.subjects("/api/v1/mail/search?limit=2&"+query), ","); got != want {
				t.Errorf("%s: got %q, want %q", query, got, want)
			}
		}
		for _, uri := range []string{"/api/v1/mail/search?query=+", messages + "?since=whenever", messages + "?before_id=x"} {
			r.Do(http.MethodGet, uri, nil).Want(http.StatusUnprocessableEntity)
		}
	})
}

type countingSession struct {
	mailtest.Session
	fetched *atomic.Int64
}

func (c countingSession) Fetch(w *imapserver.FetchWriter, set imap.NumSet, options *imap.FetchOptions) error {
	uids, bounded := set.(imap.UIDSet).Nums()
	if c.fetched.Add(int64(len(uids))); !bounded {
		return errors.New("a fetch with no end")
	}
	return c.Session.Fetch(w, set, options)
}

func TestAPageFetchesOnlyItselfAndWhatIsNewOnAKeptConnection(t *testing.T) {
	var fetched, connections atomic.Int64
	var last atomic.Pointer[imapserver.Conn]
	r := withAccount(t, mailtest.Memory{Caps: []imap.Cap{}, Wrap: func(s mailtest.Session, c *imapserver.Conn) mailtest.Session {
		connections.Add(1)
		last.Store(c)
		return countingSession{s, &fetched}
	}}.Start)
	r.deliver(mailtest.Numbered(200)...)
	kept := last.Load()
	r.Get(messages)
	must(t, r.imap.Deliver("INBOX", mailtest.Numbered(2)...))
	fetched.Store(0)
	connections.Store(0)
	r.Get(messages + "?limit=5")
	r.Get(messages + "?limit=5")
	if fetched.Load() != 2+6+6 || connections.Load() != 0 {
		t.Errorf("fetched %d messages over %d new connections", fetched.Load(), connections.Load())
	}
	kept.NetConn().Close()
	r.Get(messages+"?limit=5").Has("items.#", "5")
	r.imap.Close()
	r.Do(http.MethodGet, messages, nil).Fails(http.StatusServiceUnavailable, "mail_unreachable")
}
