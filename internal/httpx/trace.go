package httpx

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// tracer shows exchanges without their secrets. A nil tracer shows nothing.
type tracer struct {
	secrets *secrets
	extra   []string // names of the configured headers

	mu  sync.Mutex
	out io.Writer
}

func newTracer(o Options, sent *secrets) *tracer {
	if o.Trace == nil {
		return nil
	}
	return &tracer{out: o.Trace, secrets: sent, extra: slices.Collect(maps.Keys(o.Headers))}
}

func (t *tracer) request(x *exchange, request *http.Request) {
	if t == nil {
		return
	}
	address := x.client.server.String() + x.shownURI()
	if request.Response != nil {
		address = shownLocation(x, request.URL.String())
	}
	lines := append([]string{request.Method + " " + address}, t.headers(x, request.Header)...)
	if request.ContentLength > 0 {
		lines = append(lines, fmt.Sprintf("Content-Length: %d", request.ContentLength))
	}
	t.write(">", lines...)
}

func (t *tracer) response(x *exchange, response *http.Response, took time.Duration) {
	if t == nil {
		return
	}
	first := fmt.Sprintf("%s %s (%s)", response.Proto, statusLine(response.StatusCode), took.Round(100*time.Microsecond))
	t.write("<", append([]string{first}, t.headers(x, response.Header)...)...)
}

func (t *tracer) failure(err error) {
	if t != nil {
		t.write("!", err.Error())
	}
}

func (t *tracer) headers(x *exchange, header http.Header) []string {
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(header)) {
		name := http.CanonicalHeaderKey(key)
		named := func(other string) bool { return strings.EqualFold(name, other) }
		for _, value := range header[key] {
			switch {
			case looksSecret(name), slices.ContainsFunc(t.extra, named), slices.ContainsFunc(x.SecretHeaders, named):
				value = Redacted
			case name == "Location", name == "Content-Location", name == "Link":
				value = shownLocation(x, value)
			}
			lines = append(lines, name+": "+value)
		}
	}
	return lines
}

// head returns a response's status line and headers. Unlike a trace, it keeps the
// addresses whole, since the user asked for them.
func (x *exchange) head(response *http.Response) []string {
	lines := []string{response.Proto + " " + statusLine(response.StatusCode)}
	for _, name := range slices.Sorted(maps.Keys(response.Header)) {
		for _, value := range response.Header[name] {
			if name == "Set-Cookie" {
				value = Redacted
			}
			lines = append(lines, x.client.scrub(name+": "+value))
		}
	}
	return lines
}

// shownLocation redacts an address that the server chose, since it can repeat a
// secret from the request or carry a new one in its query.
func shownLocation(x *exchange, address string) string {
	parsed, err := url.Parse(address)
	if err != nil || x.shownURI() != x.URI {
		return Redacted
	}
	return withoutSecrets(parsed)
}

func looksSecret(name string) bool {
	name = strings.ToLower(name)
	words := []string{"authorization", "cookie", "token", "secret", "password", "session", "api-key", "apikey", "jwt", "signature"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}

// write emits lines in one piece, so that parallel exchanges stay readable.
func (t *tracer) write(mark string, lines ...string) {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(mark + " " + strings.Map(printable, t.secrets.redact(line)) + "\n")
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	_, _ = io.WriteString(t.out, text.String()) // A trace must not fail the request.
}

func printable(r rune) rune {
	if strconv.IsPrint(r) {
		return r
	}
	return '\uFFFD'
}
