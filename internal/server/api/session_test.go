package api

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
)

func TestTheCookieFitsTheServersAddress(t *testing.T) {
	for _, c := range []struct {
		request, public, origin, name, path string
		secure                              bool
	}{
		{"http://localhost:8420", "", "http://localhost:8420", "calternal_session_8420", "/", false},
		{"https://localhost:8421", "", "https://localhost:8421", "calternal_session_8421", "/", true},
		{"http://home.example", "", "", "calternal_session", "/", true},
		{"http://home.example", "https://home.example/my%20home", "https://home.example/my%20home", "calternal_session", "/my%20home/", true},
	} {
		call := &Call{Request: httptest.NewRequest(http.MethodPost, c.request, nil), Header: http.Header{}, backend: &Backend{}}
		if c.public != "" {
			call.backend.PublicURL, _ = url.Parse(c.public)
		}
		if origin := Origin(call); (origin == nil) != (c.origin == "") || origin != nil && origin.String() != c.origin {
			t.Errorf("%+v: the origin is %v", c, origin)
		}
		SetSession(call, "own")
		set, err := http.ParseSetCookie(call.Header.Get("Set-Cookie"))
		if err != nil || set.Name != c.name || set.Path != c.path || set.Secure != c.secure {
			t.Fatalf("%+v: got %v, %v", c, set, err)
		}
		call.Request.Header.Set("Cookie", "calternal_session_9000=other; "+set.Name+"=own; calternal_session=other")
		if got, err := SessionOf(call.Request); err != nil || got.Value != "own" {
			t.Errorf("%+v: read %v, %v", c, got, err)
		}
	}
}
