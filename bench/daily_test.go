package main

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/server"
)

// The figures mean nothing unless the server reads what is seeded as intended.
func TestSeededHistoryIsWhatTheServerSees(t *testing.T) {
	b := &bench{homes: t.TempDir()}
	dir, err := b.seedHistory(t.Context(), history{now: time.Date(2026, 6, 15, 12, 0, 0, 0, time.UTC), notes: 200, years: 5})
	if err != nil {
		t.Fatal(err)
	}
	s, err := server.Open(t.Context(), dir, server.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	for path, want := range map[string]int64{
		"notes?limit=1000":                                    100,
		"tasks?limit=1000&state=all":                          50,
		"tasks?limit=1000":                                    5,
		"search?query=" + rareWord:                            5,
		"calendar/range?from=2026-06-15&to=2026-06-22&tz=UTC": 1,
		"photos/timeline?from=2026-01-01&before=2026-07-01":   5,
	} {
		reply := httptest.NewRecorder()
		s.OwnerHandler().ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/api/v1/"+path, nil))
		if got := gjson.Get(reply.Body.String(), "items.#").Int(); got != want {
			t.Errorf("%s: %d items, want %d: %.300s", path, got, want, reply.Body)
		}
	}
}
