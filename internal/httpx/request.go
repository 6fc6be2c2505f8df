package httpx

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

// Redacted stands in for a secret wherever a request is shown.
const Redacted = "[redacted]"

const maxRedirects = 5

// Request is one call to the server.
type Request struct {
	Method string
	// URI is the escaped path and query below the server's prefix. It starts
	// with a slash and is sent exactly as it is.
	URI    string
	Header http.Header
	// Body is read once and never closed. Length is its size, or -1 if unknown.
	Body   io.Reader
	Length int64
	// Auth is where the token goes. Its zero value is a bearer token.
	Auth registry.Auth

	// Mutates makes a lost reply an unknown outcome, not a plain failure.
	Mutates bool
	// SafeRead allows retries. It counts only for a GET, HEAD or OPTIONS that
	// has no body and does not mutate.
	SafeRead bool
	// NoRedirect refuses a redirect even of a read.
	NoRedirect bool
	// Check tells the user how to learn whether an uncertain write took effect.
	Check string
	// Smaller tells the user how to avoid a result that is too large.
	Smaller string
	// MayIdle exempts the reply's body from the timeout, for a caller that
	// bounds its own wait.
	MayIdle bool
	// Lenient lets JSON accept a reply that is empty, or is labelled as something
	// other than JSON or a web page.
	Lenient bool
	// Accept is the header's value, unless Header or the client has one.
	Accept string
	// Compress lets the server compress the reply, whose length is then unknown.
	Compress bool
	// MaxResult, if set, replaces the limit of that name.
	MaxResult int64
	// ShowHead, if set, is given the reply's status line and headers, without secrets.
	ShowHead func(lines []string)

	// RedactedURI is what a trace shows when URI holds a secret.
	RedactedURI string
	// SecretHeaders names the headers whose values a trace hides.
	SecretHeaders []string
}

// reads reports whether the request only fetches, whichever address it goes to.
func (r Request) reads() bool {
	safe := r.Method == http.MethodGet || r.Method == http.MethodHead || r.Method == http.MethodOptions
	return safe && !r.Mutates && r.Body == nil
}

// exchange is the state of one Request, across its retries and redirects.
type exchange struct {
	Request
	client *Client
	token  string
	// connected is set once the request has a connection. From then on its
	// bytes can leave at any moment, even after the caller has given up.
	connected atomic.Bool
}

// Do sends a request and returns its open 2xx or 304 response, whose body the
// caller must close. Any other outcome is a *failure.Error, as is an error from
// reading the body. Without r.Compress, the reply's bytes and lengths are those
// of the resource.
func (c *Client) Do(ctx context.Context, r Request) (*http.Response, error) {
	defaults := http.Header{}
	if r.Accept != "" {
		defaults.Set("Accept", r.Accept)
	}
	if !r.Compress {
		defaults.Set("Accept-Encoding", "identity")
	}
	return (&exchange{Request: r, client: c}).open(ctx, defaults)
}

// Sends reports whether the client adds this header to every request.
func (c *Client) Sends(header string) bool { return c.headers.Get(header) != "" }

func (x *exchange) send(ctx context.Context, defaults http.Header) (*http.Response, error) {
	if err := ctx.Err(); err != nil {
		return nil, x.transportFailure(ctx, err)
	}
	request, err := x.build(ctx, defaults)
	if err != nil {
		return nil, err
	}
	sender := &http.Client{Transport: x, CheckRedirect: x.checkRedirect}
	var response *http.Response
	if x.SafeRead && x.reads() {
		response, err = x.sendWithRetries(sender, request)
	} else {
		x.forbidReplay(request)
		response, err = sender.Do(request)
	}
	if err == nil {
		response, err = x.follow(request, response)
	}
	if err != nil {
		return nil, x.transportFailure(ctx, err)
	}
	if x.ShowHead != nil {
		x.ShowHead(x.head(response))
	}
	if response.StatusCode/100 != 2 && response.StatusCode != http.StatusNotModified {
		defer func() { _ = response.Body.Close() }()
		return nil, x.refused(response)
	}
	return response, nil
}

func (x *exchange) build(ctx context.Context, defaults http.Header) (*http.Request, error) {
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { x.connected.Store(true) },
	})
	// The whole string is parsed, since URL.Path would be escaped a second time.
	// The comparison catches a URI that net/url would alter on its way out.
	server := x.client.server
	request, err := http.NewRequestWithContext(ctx, x.Method, server.String()+x.URI, nil)
	if err != nil || !strings.HasPrefix(x.URI, "/") || request.URL.RequestURI() != server.EscapedPath()+x.URI {
		return nil, failure.New(failure.InvalidInput, "%q is not a method and an escaped path", x.Method+" "+x.shownURI())
	}
	for name, values := range x.Header {
		if err := CheckHeader(name, values...); err != nil {
			return nil, err
		}
	}
	overlay(request.Header, defaults)
	overlay(request.Header, x.client.headers)
	overlay(request.Header, x.Header)
	return request, x.authorize(request.Header)
}

// forbidReplay attaches a body that cannot be rewound. net/http sends a request
// again by itself when it has no body or has GetBody: on a reused HTTP/1.1
// connection if it has an Idempotency-Key, and after some HTTP/2 resets.
func (x *exchange) forbidReplay(request *http.Request) {
	if x.Body != nil && x.Length != 0 {
		request.Body, request.ContentLength = io.NopCloser(x.Body), x.Length
		return
	}
	// An empty body would go out chunked, which some proxies answer with 411.
	// Identity turns that off. net/http then leaves the length out, and drops a
	// Content-Length header unless its key is spelt in another case.
	request.Body = io.NopCloser(strings.NewReader(""))
	request.TransferEncoding = []string{"identity"}
	if !x.reads() {
		request.Header["content-length"] = []string{"0"}
	}
}

// checkRedirect follows only a read, and only within the origin: net/http would
// turn a write into a GET or resend it, and take the token to another port.
func (x *exchange) checkRedirect(next *http.Request, via []*http.Request) error {
	if !x.reads() || x.NoRedirect || len(via) > maxRedirects || next.URL.User != nil || !sameOrigin(next.URL, x.client.server) {
		return http.ErrUseLastResponse
	}
	next.Header.Del("Referer") // It would repeat a secret in the query.
	return nil
}

func (x *exchange) shownURI() string { return cmp.Or(x.RedactedURI, x.URI) }
