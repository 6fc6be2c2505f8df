package cli_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

func TestANamedListIsPrintedPageByPage(t *testing.T) {
	var pagesLeft atomic.Int64
	m, home, _ := signedIn(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/tasks") && pagesLeft.Add(-1) < 0 {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		r.URL.RawQuery = strings.Replace(r.URL.RawQuery, "limit=1000", "limit=100", 1)
		next.ServeHTTP(w, r)
	})
	writer := machine{t, t.TempDir()}
	writer.run(true, home.Token, "login", home.URL, "--with-token", "--store", "file")
	writer.run(true, strings.Repeat(`{"action":"create_task","input":{"body":{"title":"Weed"}}}`+"\n", 201),
		"action", "batch", "-", "--confirm", "--parallel", "8")

	for _, c := range []struct {
		pages      int64
		limit      string
		rows       int
		succeeds   bool
		afterwards string
	}{
		{3, "5000", 201, true, ""},
		{3, "200", 200, true, "there are more results"},
		{3, "100", 100, true, "there are more results"},
		{2, "5000", 100, false, "calternal: the list that was printed is incomplete"},
	} {
		pagesLeft.Store(c.pages)
		out := m.run(c.succeeds, "", "task", "list", "--format", "csv", "--columns", "title", "--limit", c.limit)
		rest, found := strings.CutPrefix(out, "title\n"+strings.Repeat("Weed\n", c.rows))
		if !found || !strings.HasPrefix(rest, c.afterwards) || c.afterwards == "" && rest != "" {
			t.Errorf("%+v: got %d rows, ending in %q", c, strings.Count(out, "Weed\n"), out[max(0, len(out)-200):])
		}
	}
}
