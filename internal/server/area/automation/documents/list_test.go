package documents_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server/area/automation"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

func numbered(format string, count int) (paths []tree.Path) {
	for n := range count {
		paths = append(paths, tree.Path(fmt.Sprintf(format, n)))
	}
	return paths
}

func TestPrefixes(t *testing.T) {
	h, _ := start(t)
	h.put("secret", "Bot/a.md", "Bot/a/b.md", "Bot/café.md", "Bot/100%_.md", "Bot/x.txt", "Bot 2/a.md", "Bot.md", "Botany/a.md")
	bot := h.Automation([]string{"Bot", "Bot/a", "Bot 2"})
	for prefix, want := range map[string]string{
		"/":               `["/Bot 2/a.md","/Bot/100%_.md","/Bot/a.md","/Bot/a/b.md","/Bot/café.md"]`,
		"/Bot ":           `["/Bot 2/a.md"]`,
		"/Bot/a":          `["/Bot/a.md","/Bot/a/b.md"]`,
		"/Bot/a/":         `["/Bot/a/b.md"]`,
		"/Bot/a.md":       `["/Bot/a.md"]`,
		"/Bot/cafe\u0301": `["/Bot/café.md"]`,
		"/Bot/%":          `[]`,
		"/bot/":           `[]`,
	} {
		bot.Get(query("prefix", prefix)).Has("items.#.path", want)
	}
	for _, prefix := range []string{"Bot", "//", "/Bot/../Private/", "/Bot/%2e%2e/", "/Bot/\n", strings.Repeat("/a", 600)} {
		try(bot, query("prefix", prefix)).Has("error.code", "VALIDATION_FAILED")
	}
	bot.Get(all).Has("@keys", `["requestId","serverTime","items","next_cursor","anchor"]`).
		Has("items.0.@keys", `["documentId","path","version","size","createdAt","updatedAt","deleted"]`)
}

func TestPageSizes(t *testing.T) {
	h, bot := start(t)
	anchor := bot.Get(all).Text("anchor")
	h.put("", numbered("Bot/%03d.md", 201)...)
	for limit, want := range map[string]string{"0": "50", "-5": "1", "1": "1", "200": "200", "99999": "200"} {
		bot.Get(query("limit", limit)).Has("items.#", want)
		bot.Get(changes+anchor+"&limit="+limit).Has("items.#", want)
	}
	after := bot.Get(query("limit", "200")).Text("next_cursor")
	bot.Get(query("limit", "1", "after", after)).Has("items.#.path", `["/Bot/200.md"]`).Has("next_cursor", "")
}

func TestMovesNeitherRepeatNorSkip(t *testing.T) {
	h, bot := start(t)
	h.put("", "Bot/b.md", "Bot/c.md", "Bot/d.md", "Bot/e.md")
	first := bot.Get(query("limit", "1")).Has("items.#.path", `["/Bot/b.md"]`)
	h.move("Bot/b.md", "Bot/z.md")
	h.move("Bot/d.md", "Bot/a.md")
	h.move("Bot/e.md", "Private/e.md")
	bot.Get(query("after", first.Text("next_cursor"))).Has("items.#.path", `["/Bot/c.md","/Bot/a.md"]`)
	bot.Get(changes+first.Text("anchor")).Has("items.#.type", `["upsert","upsert","tombstone"]`).Has("items.#.path", `["/Bot/z.md","/Bot/a.md"]`)
}

func TestAListingExpiresUnderTooManyMoves(t *testing.T) {
	h, bot := start(t)
	h.put("", numbered("Bot/Sub/%d.md", 1001)...)
	first := bot.Get(all)
	h.move("Bot/Sub", "Bot/Other")
	try(bot, query("after", first.Text("next_cursor"))).Has("error.code", "CURSOR_EXPIRED")
	bot.Get(changes+first.Text("anchor")).Has("items.0.path", "/Bot/Other/0.md")
}

func TestCursorsFitOnlyTheirQuery(t *testing.T) {
	h, bot := start(t)
	h.put("", "Bot/a.md", "Bot/b.md")
	first := bot.Get(query("limit", "1"))
	after, anchor := first.Text("next_cursor"), first.Text("anchor")
	for _, uri := range []string{query("after", after, "prefix", "/Bot/"), query("after", anchor), changes + after,
		query("after", after[:len(after)-4]), changes + strings.ToLower(anchor), changes + "1"} {
		try(bot, uri).Has("error.code", "CURSOR_INVALID").Has("error.retryable", "false")
	}
	for _, collection := range []string{"Bot", "Private"} {
		other := h.Automation([]string{collection})
		try(other, query("after", after)).Has("error.code", "CURSOR_INVALID")
		try(other, changes+anchor).Has("error.code", "CURSOR_INVALID")
	}
	if reply := try(bot, changes); reply.Status == http.StatusOK {
		t.Errorf("no cursor read as a current one: %s", reply.Body)
	}
}

func TestCursorsExpire(t *testing.T) {
	for name, cause := range map[string]func(home){
		"age":            func(h home) { h.Advance(automation.CursorLife) },
		"renamed folder": func(h home) { h.move("Bot", "Helper") },
		"trashed folder": func(h home) { h.move("Bot", "") },
		"pruned log": func(h home) {
			h.move("Bot/a.md", "")
			h.Write(func(tx *store.Tx) error {
				_, err := tree.PruneLog(tx, time.Now().Add(time.Hour), 100)
				left, _ := store.Value[int](tx, "SELECT (SELECT count(*) FROM collection_changes) + (SELECT count(*) FROM folder_moves)")
				if left != 0 {
					h.t.Errorf("%d rows outlived their changes", left)
				}
				return err
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			h, bot := start(t)
			h.put("", "Bot/a.md", "Bot/b.md")
			first := bot.Get(query("limit", "1"))
			cause(h)
			try(bot, query("after", first.Text("next_cursor"))).Has("error.code", "CURSOR_EXPIRED")
			try(bot, changes+first.Text("anchor")).Has("error.code", "CURSOR_EXPIRED")
			bot.Get(changes+bot.Get(all).Text("anchor")).Has("items", "[]")
		})
	}
}
