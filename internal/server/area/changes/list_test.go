package changes_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/changes"
	"github.com/calternal/calternal/internal/server/storage/blob"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

const base = "/api/v1/changes"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func note(c servertest.Client, folder, title string) {
	c.Do(http.MethodPost, "/api/v1/notes", servertest.JSON{"folder": folder, "title": title}).Want(http.StatusCreated)
}

// secondProcess opens the server's folder a second time, as another process would.
type secondProcess struct {
	*store.Store
	t *testing.T
}

func openAgain(t *testing.T, s *servertest.Server, ahead time.Duration) secondProcess {
	opened, err := store.Open(t.Context(), s.Dir, store.Options{Now: func() time.Time { return time.Now().Add(ahead) }})
	must(t, err)
	t.Cleanup(func() { must(t, opened.Close()) })
	return secondProcess{opened, t}
}

// home runs fn on the owner's Home.
func (n secondProcess) home(fn func(*tree.Home) error, prefixes ...tree.Path) {
	n.t.Helper()
	must(n.t, n.Write(n.t.Context(), func(tx *store.Tx) error {
		return fn(tree.New(blob.New(n.Dir())).Home(tx, tree.Reach{User: 1, Whole: len(prefixes) == 0, Folders: prefixes}))
	}))
}

// log records changes of path, each from one path to the next.
func (n secondProcess) log(paths ...tree.Path) {
	n.t.Helper()
	n.home(func(h *tree.Home) (err error) {
		for i := 1; i < len(paths) && err == nil; i++ {
			err = h.Log(tree.Change{Kind: "file", ID: "x", OldPath: paths[i-1], NewPath: paths[i], Deleted: paths[i] == ""})
		}
		return err
	})
}

func TestPagesGoOnFromAPosition(t *testing.T) {
	s := servertest.Start(t)
	note(s.Client, "", "Before")
	start := s.Get(base + "/position").Text("cursor")
	note(s.Client, "A", "One")
	note(s.Member("member"), "", "Private")

	first := s.Get(base+"?limit=1&cursor="+start).Has("items.#.path", `["A"]`)
	last := s.Get(base+"?cursor="+first.Text("next_cursor")).Has("items.#.path", `["A/One.md"]`).Has("next_cursor", "")
	s.Get(base+"?cursor="+last.Text("position")).Has("items", "[]").Has("position", last.Text("position"))
	s.Get(base).Has("items.#.path", `["Before.md","A","A/One.md"]`)
}

func TestEdgesShowNoOutsidePath(t *testing.T) {
	s := servertest.Start(t)
	other := openAgain(t, s, 0)
	other.log("", "a b/x", "a/x", "a/x", "a/in/y", "ab/y", "")

	s.Get(base+"?folder=a").Has("items.#.type", `["added","changed","moved","removed"]`).
		Has("items.#.path", `["a/x","a/x","a/in/y","a/in/y"]`).Has("items.#.old_path", `["a/x"]`)
	for folder, want := range map[tree.Path][]string{
		"":   {">a/in/y", "a/in/y>ab/y", "ab/y>"},
		"a":  {">a/in/y", "a/in/y>"},
		"no": nil,
	} {
		other.home(func(h *tree.Home) error {
			logged, err := h.Changes(folder, 0, 100)
			var got []string
			for _, l := range logged {
				got = append(got, fmt.Sprint(l.OldPath, ">", l.NewPath))
			}
			if !slices.Equal(got, want) {
				t.Errorf("in %q: got %q, want %q", folder, got, want)
			}
			return err
		}, "a/in", "ab")
	}
}

func TestCursorsThatCouldSkipAreRefused(t *testing.T) {
	s := servertest.Start(t)
	own := s.Get(base + "/position").Text("cursor")
	for _, bad := range []struct {
		cursor string
		status int
		code   string
	}{
		{"7", 422, "cursor_invalid"},
		{s.Get(base + "/position?folder=A").Text("cursor"), 422, "cursor_invalid"},
		{"9" + own, 409, "cursor_expired"},
		{s.Member("member").Get(base + "/position").Text("cursor"), 409, "cursor_expired"},
		{servertest.Start(t).Get(base + "/position").Text("cursor"), 409, "cursor_expired"},
	} {
		s.Do(http.MethodGet, base+"?cursor="+bad.cursor, nil).Fails(bad.status, bad.code)
		s.Do(http.MethodGet, base+"/stream", nil, "Last-Event-ID", bad.cursor).Fails(bad.status, bad.code)
	}
}

func TestPruneExpiresOnlyCursorsThatMissedSomething(t *testing.T) {
	const day = 24 * time.Hour
	s := servertest.Start(t)
	quiet := s.Member("member")
	idle, behind := quiet.Get(base+"/position").Text("cursor"), s.Get(base+"/position").Text("cursor")
	openAgain(t, s, 0).log(slices.Repeat([]tree.Path{"old"}, 5100)...)
	current := s.Get(base + "/position").Text("cursor")
	openAgain(t, s, 2*day).log("", "recent")

	must(t, changes.Prune(t.Context(), &api.Backend{Store: openAgain(t, s, 89*day).Store}))
	s.Get(base+"?cursor="+behind).Has("items.0.path", "old")

	must(t, changes.Prune(t.Context(), &api.Backend{Store: openAgain(t, s, 91*day).Store}))
	s.Do(http.MethodGet, base+"?cursor="+behind, nil).Fails(409, "cursor_expired")
	s.Get(base+"?cursor="+current).Has("items.#.path", `["recent"]`)
	s.Get(base).Has("items.#.path", `["recent"]`)
	quiet.Get(base+"?cursor="+idle).Has("items", "[]")
}

func TestWhatHasNoPathIsSeenOnlyInTheWholeHome(t *testing.T) {
	s := servertest.Start(t)
	s.Do(http.MethodPost, "/api/v1/tasks", servertest.JSON{"title": "Pay the rent"}).Want(http.StatusCreated)
	n := openAgain(t, s, 0)
	for _, later := range []tree.Change{{Kind: "task", Revision: 2}, {Kind: "task", Revision: 3, Deleted: true}} {
		n.home(func(h *tree.Home) error { return h.Log(later) })
	}
	s.Get(base).Has("items.#.type", `["added","changed","removed"]`).Has("items.0.kind", "task")
	s.Get(base+"?folder=Docs").Has("items", "[]")
	s.Member("member").Get(base).Has("items", "[]")
	n.home(func(h *tree.Home) error {
		logged, err := h.Changes(tree.Root, 0, 100)
		if len(logged) > 0 {
			t.Errorf("a caller with one folder saw %v", logged)
		}
		return err
	}, "Docs")
}

func TestAPageWithFilesFitsAReply(t *testing.T) {
	const folders = 500
	s := servertest.Start(t)
	deep := strings.Repeat(strings.Repeat("d", 250)+"/", 3)
	openAgain(t, s, 0).home(func(h *tree.Home) (err error) {
		for i := 0; i < folders && err == nil; i++ {
			_, err = h.Mkdir(tree.Path(fmt.Sprintf("%s%0250d", deep, i)))
		}
		return err
	})
	first := s.Get(base + "?files=true&limit=1000")
	if len(first.Body) > 1<<20 {
		t.Fatalf("a page has %d bytes, more than a client accepts", len(first.Body))
	}
	shown, _ := strconv.Atoi(first.Text("items.#"))
	s.Get(base+"?files=true&limit=1000&cursor="+first.Text("next_cursor")).Has("items.#", strconv.Itoa(folders+3-shown))
}
