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
var ErrTooLarge = errors.New("larger than the limit of 1 MiB")

// Reply is a successful response, read in full.
type Reply struct {
	Status int
	Header http.Header
	// JSON is the body byte for byte, or nil when there is none.
	JSON json.RawMessage
	// Other is the body of a reply to a Lenient request that was not JSON.
	Other []byte
	// Next is set when the reply names a next page.
	Next *Link
}

// JSON sends a request as Do does and reads a reply of at most MaxResult bytes
// that is either well-formed JSON or empty. With required set, a 200 must have
// a body, since an empty one is what a catch-all proxy rule answers.
func (c *Client) JSON(ctx context.Context, r Request, required bool) (Reply, error) {
	x := &exchange{Request: r, client: c}
	accept := "application/json"
	if r.Lenient {
		accept, required = accept+", */*;q=0.5", false
	}
	response, err := x.open(ctx, http.Header{"Accept": {accept}})
	if err != nil {
		return Reply{}, err
	}
	defer func() { _ = response.Body.Close() }()

	reply := Reply{Status: response.StatusCode, Header: response.Header, Next: nextLink(response)}
	if r.Method == http.MethodHead {
		return reply, nil
	}
	body, err := readAtMost(response, MaxResult)
	switch {
	case errors.Is(err, ErrTooLarge) && !isHTML(response):
		return Reply{}, x.tooLarge(response)
	case errors.Is(err, ErrTooLarge):
		return Reply{}, x.notJSON(response)
	case err != nil:
		return Reply{}, err
	case len(body) == 0 && (!required || reply.Status != http.StatusOK):
		return reply, nil
	}
	switch document := bytes.TrimPrefix(body, []byte("\ufeff")); {
	case wellFormed(response, document):
		reply.JSON = document
	case r.Lenient && !isHTML(response) && !isLabelledJSON(response):
		reply.Other = body
	default:
		return Reply{}, x.notJSON(response)
	}
	return reply, nil
}

func (x *exchange) tooLarge(response *http.Response) *failure.Error {
	f := failure.New(failure.Failed, "the result is %w", ErrTooLarge).
		WithHint("%s", cmp.Or(x.Smaller, "ask for less at a time"))
	if x.Mutates {
		f = failure.New(failure.Failed, "the change was applied, but its result is %w", ErrTooLarge).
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
	return !isHTML(response) && utf8.Valid(body) && registry.WellFormed(body)
}

func isLabelledJSON(response *http.Response) bool {
	media := mediaType(response)
	return strings.HasSuffix(media, "/json") || strings.HasSuffix(media, "+json")
}

func isHTML(response *http.Response) bool { return mediaType(response) == "text/html" }

// mediaType is safe to print: a malformed or absurdly long one is empty.
func mediaType(response *http.Response) string {
	media, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if len(media) > 255 {
		return ""
	}
	return media
}
