package httpx

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

// The limits on what is read into memory, in bytes after decompression.
const (
	MaxResult  = 1 << 20
	MaxFailure = 128 << 10
)

// ErrTooLarge is the cause of the failure for a result past MaxResult.
var ErrTooLarge = errors.New("larger than the limit")

// Reply is a successful response, read in full.
type Reply struct {
	Status int
	Header http.Header
	// JSON is the body byte for byte, or nil when there is none.
	JSON json.RawMessage
	// Other is the body of a reply to a Lenient request that was not JSON.
	Other []byte
	// From is the reply's own address. Next is set when a header names a next page.
	From, Next *Link
}

// JSON sends a request as Do does and reads a reply of at most MaxResult bytes
// that is either well-formed JSON or empty. With required set, a 200 must have
// a body, since an empty one is what a catch-all proxy rule answers.
func (c *Client) JSON(ctx context.Context, r Request, required bool) (Reply, error) {
	r.Accept, r.Compress, r.MaxResult = AcceptFor(r), true, cmp.Or(r.MaxResult, MaxResult)
	response, err := c.Do(ctx, r)
	if err != nil {
		return Reply{}, err
	}
	defer func() { _ = response.Body.Close() }()
	if r.Method == http.MethodHead {
		return c.Decode(r, response, nil, false)
	}
	x := &exchange{Request: r, client: c}
	body, err := readAtMost(response, r.MaxResult)
	switch {
	case errors.Is(err, ErrTooLarge) && !IsHTML(response):
		return Reply{}, x.tooLarge(response)
	case errors.Is(err, ErrTooLarge):
		return Reply{}, x.notJSON(response)
	case err != nil:
		return Reply{}, err
	}
	return c.Decode(r, response, body, required)
}

// AcceptFor returns the Accept header with which a request asks for JSON.
func AcceptFor(r Request) string {
	if r.Lenient {
		return "application/json, */*;q=0.5"
	}
	return "application/json"
}

// Decode is the second half of JSON, for a caller that has read the body itself.
func (c *Client) Decode(r Request, response *http.Response, body []byte, required bool) (Reply, error) {
	x := &exchange{Request: r, client: c}
	reply := Reply{Status: response.StatusCode, Header: response.Header, From: &Link{from: response.Request.URL}, Next: NextLink(response)}
	switch document := bytes.TrimPrefix(body, []byte("\ufeff")); {
	case len(body) == 0 && (!required || r.Lenient || reply.Status != http.StatusOK):
	case wellFormed(response, document):
		if r.Lenient && len(document) <= MaxFailure && reportsFailure(document) {
			return Reply{}, x.failedAnyway(response, document)
		}
		reply.JSON = document
	case r.Lenient && !IsHTML(response) && !IsLabelledJSON(response):
		reply.Other = body
	default:
		return Reply{}, x.notJSON(response)
	}
	return reply, nil
}

// failedAnyway is the failure for a success whose body says otherwise.
func (x *exchange) failedAnyway(response *http.Response, body []byte) *failure.Error {
	body = []byte(x.client.scrub(string(body)))
	f := failure.New(failure.Failed, "%s reports a failure: %s", x.client.name, reasonOf(body))
	f.HTTP = describe(response)
	f.HTTP.Body = body
	return f
}

func (x *exchange) tooLarge(response *http.Response) *failure.Error {
	f := failure.New(failure.Failed, "the result is %w of %d MiB", ErrTooLarge, x.MaxResult>>20).
		WithHint("%s", cmp.Or(x.Smaller, "ask for less at a time"))
	if x.Mutates {
		f = failure.New(failure.Failed, "the change was applied, but its result is %w of %d MiB", ErrTooLarge, x.MaxResult>>20).
			WithHint("do not send it again")
	}
	f.HTTP = describe(response)
	return f
}

func (x *exchange) notJSON(response *http.Response) *failure.Error {
	f := failure.New(failure.Failed, "%s, which is not valid JSON", x.statusMessage(response, nil)).WithHint(proxyHint)
	f.HTTP = describe(response)
	if x.Mutates {
		f = x.uncertain(f)
		f.Hint += "; " + proxyHint
	}
	return f
}

func readAtMost(response *http.Response, limit int64) ([]byte, error) {
	if response.ContentLength > limit {
		return nil, ErrTooLarge
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if int64(len(body)) > limit {
		return nil, ErrTooLarge
	}
	return body, err
}

// wellFormed reports whether body is JSON. It goes by the bytes, since servers
// give JSON many content types.
func wellFormed(response *http.Response, body []byte) bool {
	return !IsHTML(response) && utf8.Valid(body) && registry.WellFormed(body)
}

// IsLabelledJSON reports whether a response says that it is JSON.
func IsLabelledJSON(response *http.Response) bool {
	media := MediaType(response)
	return strings.HasSuffix(media, "/json") || strings.HasSuffix(media, "+json")
}

// IsHTML reports whether a response says that it is a web page.
func IsHTML(response *http.Response) bool { return MediaType(response) == "text/html" }

// MediaType returns a response's type without its parameters. It is safe to print:
// a malformed or absurdly long one is empty.
func MediaType(response *http.Response) string {
	media, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if len(media) > 255 {
		return ""
	}
	return media
}
