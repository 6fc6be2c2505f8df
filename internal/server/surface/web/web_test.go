package web_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

func TestPagesAreServedWithAStrictPolicy(t *testing.T) {
	nobody := servertest.Start(t).As("")
	for uri, kind := range map[string]string{
		"/": "text/html", "/join": "text/html", "/device?code=ABCD-EFGH": "text/html", "/admin": "text/html",
		"/approvals": "text/html", "/assets/main.js": "text/javascript", "/assets/server.js": "text/javascript",
		"/assets/style.css": "text/css", "/assets/icon.svg": "image/svg+xml",
	} {
		header := nobody.Get(uri).Header
		if !strings.HasPrefix(header.Get("Content-Type"), kind) || header.Get("Referrer-Policy") != "no-referrer" {
			t.Errorf("%s has the headers %v", uri, header)
		}
		policy := header.Get("Content-Security-Policy")
		for _, want := range []string{"default-src 'none'", "frame-ancestors 'none'", "require-trusted-types-for 'script'", "trusted-types 'none'"} {
			if !slices.Contains(strings.Split(policy, "; "), want) || strings.Contains(policy, "unsafe") {
				t.Errorf("%s has the policy %q, want %s and nothing unsafe", uri, policy, want)
			}
		}
	}
}

func TestNothingElseIsServed(t *testing.T) {
	s := servertest.Start(t)
	for _, uri := range []string{"/assets", "/assets/", "/assets/none.js", "/assets/../index.html", "/assets/%2e%2e/web.go", "/join/", "//join", "/web.go"} {
		s.Do("GET", uri, nil).Fails(404, "route_not_found")
	}
	s.Do("POST", "/", nil).Fails(404, "route_not_found")
}
