package automation_test

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server/area/automation"
)

const (
	listing = "/documents?limit=1&after="
	changes = "/document-changes?cursor="
)

func TestCursorFitsOnlyItsTokenAndQueryAndOnlyUnaltered(t *testing.T) {
	l := start(t)
	cursor := l.get(listing).get("next_cursor")
	l.want(l.get(listing+cursor), 200, "")
	l.want(l.send(t.Context(), l.mint(), http.MethodGet, listing+cursor, ""), 422, automation.CursorInvalid)

	wrong := []string{changes + cursor, listing + cursor + "&prefix=/Bot/T", listing + cursor + "A", listing + "%00"}
	for i := range len(cursor) {
		altered := []byte(cursor)
		altered[i] = 'A'
		if cursor[i] == 'A' {
			altered[i] = 'B'
		}
		wrong = append(wrong, listing+string(altered), listing+cursor[:max(i, 1)])
	}
	for _, uri := range wrong {
		l.want(l.get(uri), 422, automation.CursorInvalid)
	}
}

func TestCursorTellsNothingOfWhatIsInIt(t *testing.T) {
	l := start(t)
	first := l.get(listing)
	if raw, err := base64.RawURLEncoding.DecodeString(first.get("next_cursor")); err != nil || bytes.Contains(raw, []byte("One.md")) {
		t.Errorf("the cursor holds %q, %v", raw, err)
	}
	for i := range 10 {
		l.note("Private", strconv.Itoa(i))
	}
	// Equal cursors would say that nothing had happened anywhere in the Home.
	if before, after, again := first.get("anchor"), l.get(listing).get("anchor"), l.get(listing).get("anchor"); len(before) != len(after) || after == again {
		t.Errorf("the anchors are %s, %s and %s", before, after, again)
	}
}

func TestCursorOutlivesARestartButNotItsLifeOrARestore(t *testing.T) {
	l := start(t)
	anchor := l.get(listing).get("anchor")
	l.open()
	l.now = l.now.Add(automation.CursorLife - time.Second)
	renewed := l.want(l.get(changes+anchor), 200, "").get("position")
	l.now = l.now.Add(time.Second)
	l.snapshot(l.get(changes+anchor), 409, `{"code":"CURSOR_EXPIRED","message":"the cursor has expired","retryable":false,`+
		`"details":{"hint":"list again from the start, then follow the changes from that listing's anchor"}}`, "")
	l.want(l.get(changes+renewed), 200, "")

	l.exec("UPDATE meta SET epoch = 'restored'")
	l.open()
	l.want(l.get(changes+renewed), 409, automation.CursorExpired)
	l.want(l.get(changes+l.get(listing).get("anchor")), 200, "")
}

func TestClamp(t *testing.T) {
	for limit, want := range map[int]int{-5: 1, 0: 50, 1: 1, 200: 200, 201: 200} {
		if got := automation.Clamp(limit, 50, 200); got != want {
			t.Errorf("%d became %d, want %d", limit, got, want)
		}
	}
}
