package occurrences_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/server/area/automation"
	"github.com/calternal/calternal/internal/server/service/events"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

func TestCancellationsAndTombstones(t *testing.T) {
	f := start(t)
	series, single := f.event("S", "2040-03-30T09:00", body{"rrule": "FREQ=DAILY"}), f.event("E", "2040-03-05T09:00", nil)
	club, task := f.event("C", "2040-03-06T09:00", body{"calendar": "Club"}), f.task("T", "2040-03-07")
	_, cursor := f.all(march, nil)
	next := func(types string) []gjson.Result {
		t.Helper()
		replay := cursor
		f.same(f.follow(&replay, "1", nil), "type", types)
		changes := f.follow(&cursor, "", nil)
		f.same(changes, "type", types)
		return changes
	}
	f.event("hidden", "2040-03-05T09:00", body{"calendar": "Private"})
	next("")

	f.edit("DELETE", series, "?scope=occurrence&occurrence=2040-03-30", nil).Want(200)
	f.same(next("reset cancellation upsert"), "instanceId", " "+series+"_20400330T090000 "+series+"_20400331T090000")
	f.edit("PATCH", series, "?scope=series", body{"status": "cancelled"}).Want(200)
	next("reset cancellation cancellation")
	version := f.edit("DELETE", series, "?scope=series", nil).Want(200).Text("etag")
	f.same(next("tombstone"), "@this", fmt.Sprintf(`{"type":"tombstone","eventId":%q,"version":%q}`, series, version))

	version = f.edit("PATCH", single, "", body{"calendar": "Private"}).Want(200).Text("etag")
	f.edit("PATCH", single, "", body{"title": "out of reach"}).Want(200)
	f.same(next("tombstone"), "version", version)
	f.edit("PATCH", single, "", body{"calendar": "Team"}).Want(200)
	next("reset upsert")
	f.edit("DELETE", single, "", nil).Want(200)
	next("tombstone")

	f.archive("Club", true)
	next("reset")
	f.archive("Club", false)
	next("reset upsert")
	f.change("DELETE", "/api/v1/calendars/Club", "", nil).Want(200)
	f.same(next("tombstone"), "eventId", club)

	f.Do("POST", "/api/v1/tasks/"+task+"/done", nil).Want(200)
	next("reset")
	f.Do("DELETE", "/api/v1/tasks/"+task, nil).Want(200)
	next("tombstone")
}

func TestCursorsFitOneTokenAndQuery(t *testing.T) {
	f := start(t)
	f.event("S", "2040-03-01T09:00", body{"rrule": "FREQ=DAILY"})
	page := f.bot.Get(queryPath + march + "&limit=1")
	after, anchor := "&after="+page.Text("next_cursor"), page.Text("anchor")
	for _, uri := range []string{
		queryPath + march + "&includeDone=true" + after,
		queryPath + march + "&includeArchived=true" + after,
		queryPath + march + "&includeUnscheduled=true" + after,
		queryPath + strings.Replace(march, "Berlin", "Paris", 1) + after,
		queryPath + strings.Replace(march, "03-01", "03-02", 1) + after,
		queryPath + strings.Replace(march, "04-01", "04-02", 1) + after,
		queryPath + march + "&after=" + anchor,
		feedPath + page.Text("next_cursor"),
		feedPath + anchor[4:],
	} {
		f.refused(f.bot, uri, 422, "CURSOR_INVALID")
	}
	other := f.Automation([]string{"Team", "Club", "tasks"})
	f.refused(other, queryPath+march+after, 422, "CURSOR_INVALID")
	f.refused(other, feedPath+anchor, 422, "CURSOR_INVALID")
	f.refused(f.bot, feedPath, 422, "VALIDATION_FAILED")
}

func TestExpiredCursorsRecoverByAQuery(t *testing.T) {
	for name, expire := range map[string]func(fixture){
		"old": func(f fixture) { f.Advance(automation.CursorLife) },
		"pruned": func(f fixture) {
			f.Write(func(tx *store.Tx) error {
				_, err := tree.PruneLog(tx, time.Now().Add(time.Hour), 1000)
				return err
			})
		},
		"purged calendar": func(f fixture) {
			f.Write(func(tx *store.Tx) error {
				home := &tree.Home{Tx: tx, Reach: tree.WholeHome(1)}
				club, err := events.FindCalendar(home, "Club")
				if err != nil {
					return err
				}
				return events.DeleteCalendar(home, club)
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			_, anchor := f.all(march, nil)
			f.event("E", "2040-03-05T09:00", nil)
			expire(f)
			f.refused(f.bot, feedPath+anchor, 409, "CURSOR_EXPIRED")
			items, anchor := f.all(march, nil)
			f.same(items, "label", "E")
			f.same(f.follow(&anchor, "", nil), "type", "")
		})
	}
}

// mirror is what a reader holds: each occurrence's JSON by its instance ID.
type mirror map[string]string

func mirrorOf(items []gjson.Result) mirror {
	m := mirror{}
	for _, item := range items {
		m[item.Get("instanceId").String()] = item.Raw
	}
	return m
}

func (m mirror) apply(changes []gjson.Result) {
	for _, change := range changes {
		switch change.Get("type").String() {
		case "reset", "tombstone":
			maps.DeleteFunc(m, func(id, _ string) bool { return strings.HasPrefix(id, change.Get("eventId").String()) })
		case "upsert":
			m[change.Get("instanceId").String()] = change.Get("occurrence").Raw
		}
	}
}

// randomEditor returns a function that makes one random edit, up to so many in all.
// The server may refuse some, as it does in an archived calendar.
func (f fixture) randomEditor(random *rand.Rand, edits int) func() {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	day := func() string {
		return time.Date(2040, 2, 26+random.IntN(38), 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	}
	ids, tasks := []string{f.event("E", day(), nil)}, []string{f.task("T", "")}
	return func() {
		if edits--; edits < 0 {
			return
		}
		switch id := pick(ids...); random.IntN(11) {
		case 0, 1:
			ids = append(ids, f.event("E", day()+pick("", "T09:00"), body{"rrule": pick("", "FREQ=DAILY;COUNT=6", "FREQ=WEEKLY")}))
		case 2:
			tasks = append(tasks, f.task("T", pick("", day(), day()+"T09:00")))
		case 3:
			f.Do("POST", "/api/v1/tasks/"+pick(tasks...)+pick("/done", "/reopen"), nil)
		case 4:
			f.edit("PATCH", id, "?scope=series", body{"calendar": pick("Team", "Club", "Private")})
		case 5:
			f.edit("PATCH", id, "?scope=series", body{"start": day() + "T10:00", "drop_exceptions": true})
		case 6:
			f.edit("DELETE", id, "?scope=series", nil)
		case 7:
			f.edit("POST", id, "/restore", nil)
		case 8:
			f.archive("Club", random.IntN(2) == 0)
		default:
			instance := f.Get("/api/v1/calendar/range?limit=1&to=2041-01-01&from=" + day()).Text("items.0.instance_id")
			if instance != "" {
				f.edit(pick("PATCH", "DELETE"), instance, "?scope=occurrence", body{"start": day() + "T15:00"})
			}
		}
	}
}

func TestBootstrapAndFeedConverge(t *testing.T) {
	for seed, filters := range []string{"", "&includeDone=true&includeUnscheduled=true", "&includeArchived=true"} {
		f := start(t)
		meddle := f.randomEditor(rand.New(rand.NewPCG(uint64(seed), 9)), 80)
		for range 25 {
			meddle()
		}
		items, cursor := f.all(march+filters+"&limit=2", meddle)
		held := mirrorOf(items)
		for range 3 {
			held.apply(f.follow(&cursor, "3", meddle))
			now, _ := f.all(march+filters, nil)
			if len(now) == 0 || !maps.Equal(held, mirrorOf(now)) {
				t.Fatalf("seed %d: the reader holds\n%v\nbut the query gives\n%v", seed, held, mirrorOf(now))
			}
			for range 8 {
				meddle()
			}
		}
	}
}
