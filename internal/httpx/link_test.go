package httpx

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func FuzzLinkStaysBelowThePrefix(f *testing.F) {
	for _, seed := range []string{`<?p=2>; rel=next`, `<../x>; a="\", <"; rel="next"`, `<//other.example/api/x>;rel=next`, `<a>;"\`} {
		f.Add(seed)
	}
	server, _ := ParseServer("https://home.example/api")
	client := newClient(Options{Server: server}, nil)
	f.Fuzz(func(t *testing.T, header string) {
		link := NextLink(&http.Response{Header: http.Header{"Link": {header}}, Request: &http.Request{URL: server.JoinPath("things")}})
		if link == nil {
			return
		}
		if uri, err := client.Follow(link, ""); err == nil {
			sent, err := url.Parse(server.String() + uri)
			if err != nil || sent.Host != server.Host || !strings.HasPrefix(sent.Path, "/api/") || strings.Contains(sent.Path+"/", "/../") {
				t.Errorf("%q led to %q", header, uri)
			}
		}
	})
}
