package documents_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

func TestTombstones(t *testing.T) {
	h, bot := start(t)
	deleted, left, renamed := h.put("secret", "Bot/a.md"), h.put("secret", "Bot/b.md"), h.put("secret", "Bot/c.md")
	anchor := bot.Get(all).Text("anchor")
	h.move("Bot/a.md", "")
	h.move("Bot/b.md", "Private/b.md")
	h.move("Bot/c.md", "Bot/c.txt")
	page := bot.Get(changes+anchor).Has("@keys", `["requestId","serverTime","items","next_cursor","position"]`).
		Has("items.#.documentId", fmt.Sprintf("[%q,%q,%q]", deleted, left, renamed)).
		Has("items.#.type", `["tombstone","tombstone","tombstone"]`).Has("items.#.path", "[]").
		Has("items.1.@keys", `["type","documentId","version","changedAt"]`).
		Has("items.0.version", bot.Get(all+"/"+deleted).Text("version"))

	h.move("Private/b.md", "Private/secret.md")
	bot.Get(changes+anchor).Has("items", page.Text("items"))
	bot.Get(changes+page.Text("position")).Has("items", "[]")
}

func TestTheFeedTellsNothingOfTheRest(t *testing.T) {
	h, bot := start(t)
	folder := h.Get("/api/v1/files/stat/Bot").Text("id")
	h.Automation([]string{"Private"})
	anchor := bot.Get(all).Text("anchor")
	h.put("", "Private/a.md", "Botany/a.md", "Bot.md", "Bot/a.txt", "Bot/.md", "Bot/Folder.md/a.txt")
	h.move("Bot/a.txt", "Private/b.md")
	h.move("Private/a.md", "Bot/b.txt")
	h.move("Bot/.md", "")
	h.move("Bot/Folder.md", "")

	// Another folder has the path while the granted one is in the Trash.
	h.move("Bot", "")
	h.put("", "Bot/other.md")
	h.move("Bot", "")
	h.must(h.try(func(t *tree.Home) error {
		_, err := t.Restore(folder, "")
		return err
	}))
	bot.Get(changes+anchor).Has("items", "[]").Has("next_cursor", "")
}

// mutateRandomly makes random changes in and around the folders Bot and Second.
func (h home) mutateRandomly(random *rand.Rand, count int) {
	folder := func() string {
		return []string{"Bot", "Second", "Private"}[random.IntN(3)] + []string{"", "", "/p", "/q"}[random.IntN(4)]
	}
	file := func() tree.Path {
		return tree.Path(fmt.Sprintf("%s/%d.%s", folder(), random.IntN(5), []string{"md", "md", "md", "txt"}[random.IntN(4)]))
	}
	step := func(t *tree.Home) error {
		content, err := t.Stage(fmt.Append(nil, random.Int()))
		h.must(err)
		items, err := t.Select(t.Visible().And("i.folder != ''"), 1000)
		h.must(err)
		action := random.IntN(10)
		if action < 3 || len(items) == 0 {
			_, err = t.Create(file(), content, time.Now())
			return err
		}
		item, to := items[random.IntN(len(items))], file()
		if item.Kind == tree.Folder {
			to = tree.Path(folder())
		}
		switch {
		case item.TrashedAt != nil && action == 3:
			err = t.Purge(item.ID, t.ETag(item))
		case item.TrashedAt != nil:
			_, err = t.Restore(item.ID, to)
		case action == 3:
			_, err = t.Trash(item.ID, t.ETag(item))
		case action == 4:
			_, err = t.Replace(item.ID, t.ETag(item), content, time.Now())
		default:
			_, err = t.Move(item.ID, t.ETag(item), to)
		}
		return err
	}
	h.must(h.try(func(t *tree.Home) error {
		for range count {
			err := t.Tx.Savepoint(func() error { return step(t) })
			if _, refused := errors.AsType[*fault.Error](err); err != nil && !refused {
				return err
			}
		}
		return nil
	}))
}

// state returns the path and version of each Note in Bot and Second, by ID.
func (h home) state() map[string]string {
	state := map[string]string{}
	h.must(h.try(func(t *tree.Home) error {
		t.Reach = tree.Only(t.Reach.User, "Bot", "Second")
		items, err := t.Select(t.Live().And("i.kind = 'note'"), 1000)
		for _, item := range items {
			state[item.ID] = "/" + string(item.Path) + t.ETag(item)
		}
		return err
	}))
	return state
}

func TestAListingAndItsChangesAddUp(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			h, _ := start(t)
			h.mkdir("Second")
			random := rand.New(rand.NewPCG(seed, 0))
			h.mutateRandomly(random, 80)
			bot := h.Automation([]string{"Bot", "Second"})
			known, stayed := map[string]string{}, h.state()

			var cursor string
			for after, more := "", true; more; more = after != "" {
				page := bot.Get(query("limit", fmt.Sprint(1+random.IntN(2)), "after", after))
				for _, item := range gjson.Get(page.Body, "items").Array() {
					id := item.Get("documentId").Str
					if known[id] != "" {
						t.Errorf("%s was listed twice", item.Get("path"))
					}
					known[id] = item.Get("path").Str + item.Get("version").Str
				}
				after, cursor = page.Text("next_cursor"), page.Text("anchor")
				h.mutateRandomly(random, 6)
				now := h.state()
				maps.DeleteFunc(stayed, func(id, _ string) bool { return now[id] == "" })
			}
			for id, was := range stayed {
				if known[id] == "" {
					t.Errorf("%s was there throughout, and was not listed", was)
				}
			}

			for round, more := 0, true; more; round++ {
				if round < 10 {
					h.mutateRandomly(random, 3)
				}
				page := bot.Get(changes + cursor + "&limit=3")
				for _, item := range gjson.Get(page.Body, "items").Array() {
					if id := item.Get("documentId").Str; item.Get("type").Str == "tombstone" {
						delete(known, id)
					} else {
						known[id] = item.Get("path").Str + item.Get("version").Str
					}
				}
				cursor, more = page.Text("position"), round < 10 || page.Text("next_cursor") != ""
			}
			if want := h.state(); !maps.Equal(known, want) || len(want) == 0 {
				t.Errorf("the reader has\n%v\nwant\n%v", known, want)
			}
		})
	}
}

func TestCursorsOutlastACalendar(t *testing.T) {
	h, _ := start(t)
	calendar := h.Do("POST", "/api/v1/calendars", map[string]any{"name": "Work"}).Want(201)
	bot := h.Automation([]string{"Bot", "Work"})
	anchor := bot.Get(all).Text("anchor")
	h.Do("DELETE", "/api/v1/calendars/Work", nil, "If-Match", calendar.Text("etag")).Want(200)
	bot.Get(changes+anchor).Has("items", "[]")
}
