package feeds

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/field"
	"github.com/calternal/calternal/internal/server/service/events"
	"github.com/calternal/calternal/internal/server/service/ics"
	"github.com/calternal/calternal/internal/server/service/outbound"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

const maxSubscriptions = 100

// Subscription is an outside feed and the state of its mirror.
type Subscription struct {
	ID           string       `json:"id"`
	CalendarID   string       `json:"calendar_id"`
	Calendar     string       `json:"calendar" doc:"The calendar's name"`
	Host         string       `json:"host" doc:"The rest of the URL may be a secret, and is never shown"`
	Status       string       `json:"status" enum:"ok,failing,paused" doc:"A subscription is paused while its calendar is in the Trash"`
	Events       int          `json:"events"`
	Skipped      int          `json:"skipped" doc:"How many of the feed's items could not be read"`
	SkippedItems []ics.Remark `json:"skipped_items,omitempty" doc:"The first 20 of them"`
	Error        string       `json:"error" doc:"Why the last fetch failed; empty if it did not"`
	CheckedAt    time.Time    `json:"checked_at" doc:"The last fetch"`
	RefreshedAt  time.Time    `json:"refreshed_at" doc:"The last fetch that succeeded"`

	key, revision int64
	url           string
	known         outbound.Validators
}

const (
	paused              = "paused"
	fromSubscriptions   = " FROM subscriptions s JOIN calendars c ON c.key = s.calendar"
	selectSubscriptions = `SELECT s.key, s.revision, s.url, s.etag, s.last_modified, s.id, c.id, c.name, s.host,
		CASE WHEN c.trashed_at IS NOT NULL THEN 'paused' WHEN s.error != '' THEN 'failing' ELSE 'ok' END,
		s.events, s.skipped, s.skipped_items, s.error, s.checked_at, s.refreshed_at` + fromSubscriptions
)

func (s *Subscription) fields() []any {
	return []any{&s.key, &s.revision, &s.url, &s.known.ETag, &s.known.LastModified, &s.ID, &s.CalendarID, &s.Calendar, &s.Host,
		&s.Status, &s.Events, &s.Skipped, store.JSON(&s.SkippedItems), &s.Error, &s.CheckedAt, &s.RefreshedAt}
}

func (s Subscription) calendar(home *tree.Home) (events.Calendar, error) {
	if s.Status == paused {
		return events.TrashedCalendar(home, s.CalendarID)
	}
	return events.FindCalendar(home, s.CalendarID)
}

// BySubscription is the input that names a subscription.
type BySubscription struct {
	ID string `path:"id" doc:"The subscription's ID, or its calendar's name" example:"Holidays"`
}

func (b BySubscription) find(home *tree.Home) (Subscription, error) {
	// A calendar in the Trash gives up its name.
	found, err := store.ByIDOrName(home.Tx, (*Subscription).fields, selectSubscriptions,
		store.Cond("c.user = ?", home.Reach.User), "s.id", "iif(c.trashed_at IS NULL, c.name, NULL)", field.Canonical(b.ID))
	// The value is not repeated, since it may be a secret URL given by mistake.
	return found, store.OrElse(err, fault.Missing("no subscription has that ID or name").Hint("see 'calternal calendar subscription-list'"))
}

// parseURL parses a feed's URL. It reads webcal as https, since the URL may hold a
// secret.
func parseURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimSpace(text))
	if err == nil && parsed.Hostname() != "" {
		parsed.Host, parsed.Fragment = strings.ToLower(parsed.Host), ""
		switch parsed.Scheme {
		case "webcal", "webcals":
			parsed.Scheme = "https"
			return parsed, nil
		case "http", "https":
			return parsed, nil
		}
	}
	return nil, fault.Invalidf("a feed's URL begins with https://, http:// or webcal:// and a host").
		Hint("for a file, use 'calternal calendar import'")
}

func subscribe(c *api.Call, in *struct {
	Body struct {
		URL  string `json:"url" minLength:"1" maxLength:"4096" writeOnly:"true" doc:"The feed's https, http or webcal URL"`
		Name string `json:"name,omitempty" maxLength:"200" doc:"The new calendar's name; the URL's host if absent"`
	}
}) (s Subscription, err error) {
	source, err := parseURL(in.Body.URL)
	if err != nil {
		return s, err
	}
	var dialer outbound.Dialer
	err = c.Home.Peek(func(home *tree.Home) (err error) {
		if dialer, err = outbound.Load(home.Tx); err != nil {
			return err
		}
		return checkNewSubscription(home, source)
	})
	if err != nil {
		return s, err
	}
	got, err := fetch(c.Context, c.Home.Scratch, dialer, source, outbound.Validators{})
	if err != nil {
		return s, err
	}
	defer got.close()
	add := func(home *tree.Home) (err error) {
		s, err = addSubscription(home, source, cmp.Or(in.Body.Name, source.Hostname()))
		return err
	}
	if got.file.Large() {
		// Events can be staged only in a calendar that is committed.
		err = c.Tx.Aside(func(tx *store.Tx) error { return add(c.Home.Home(tx, c.Home.Reach)) })
		added := BySubscription{s.ID}
		// Record waits for c.Tx to end, so this also undoes the subscription if the commit fails.
		defer c.Tx.Record(func(tx *store.Tx) error { return added.removeIfUnfinished(c.Home.Home(tx, c.Home.Reach)) })
	} else {
		err = add(c.Home)
	}
	if err != nil {
		return s, err
	}
	if err := got.stage(c.Home, s); err != nil {
		return s, err
	}
	return s.record(c.Home, got, nil)
}

// unfinished is the error of a subscription until its first version is mirrored. If the
// process dies before that, the next refresh does it.
const unfinished = "its first fetch has not finished"

func addSubscription(home *tree.Home, source *url.URL, name string) (s Subscription, err error) {
	if err := checkNewSubscription(home, source); err != nil {
		return s, err
	}
	calendar, err := events.SaveCalendar(home, events.Calendar{Name: name, ReadOnly: true})
	if err != nil {
		return s, err
	}
	s = Subscription{ID: store.NewID(), CalendarID: calendar.ID}
	s.key, err = home.Tx.Insert("INSERT INTO subscriptions (id, calendar, url, host, error, checked_at, refreshed_at) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6)",
		s.ID, calendar.Key, source.String(), source.Host, unfinished, home.Tx.Now())
	return s, err
}

func (b BySubscription) removeIfUnfinished(home *tree.Home) error {
	s, err := b.find(home)
	if err == nil && s.Error == unfinished {
		return s.remove(home)
	} else if fault.Is(err, fault.NotFound) {
		return nil
	}
	return err
}

// checkNewSubscription returns an error if the Home already subscribes to this feed, or has no
// room for another subscription.
func checkNewSubscription(home *tree.Home, source *url.URL) error {
	all, err := subscriptionsAfter(home)(0, maxSubscriptions)
	for _, other := range all {
		if other.url == source.String() {
			return fault.New(fault.Conflict, "already_subscribed", "the calendar %q already mirrors this feed", other.Calendar).
				With("id", other.ID).Hint("see 'calternal calendar subscription-list'")
		}
	}
	if len(all) == maxSubscriptions {
		return fault.New(fault.Conflict, "limit_reached", "a Home holds at most %d subscriptions", maxSubscriptions).Hint("remove one first")
	}
	return err
}

func subscriptionsAfter(home *tree.Home) func(after int64, limit int) ([]Subscription, error) {
	return func(after int64, limit int) ([]Subscription, error) {
		return store.All(home.Tx, (*Subscription).fields, selectSubscriptions+" WHERE c.user = ? AND s.key > ? ORDER BY s.key LIMIT ?", home.Reach.User, after, limit)
	}
}

func listSubscriptions(c *api.Call, in *struct{ api.Paging }) (api.Page[Subscription], error) {
	return api.List(c, in.Paging, api.Keyset[Subscription, int64, Subscription]{
		Fetch: subscriptionsAfter(c.Home),
		Key:   func(s Subscription) int64 { return s.key },
		Item:  api.Same[Subscription],
	})
}

func unsubscribe(c *api.Call, in *BySubscription) error {
	s, err := in.find(c.Home)
	if err != nil {
		return err
	}
	return s.remove(c.Home)
}

// remove deletes the calendar, which deletes the subscription too.
func (s Subscription) remove(home *tree.Home) error {
	calendar, err := s.calendar(home)
	if err != nil {
		return err
	}
	return events.DeleteCalendar(home, calendar)
}
