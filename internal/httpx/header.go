package httpx

import (
	"net/http"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/failure"
)

// CheckHeader refuses a header that is malformed, or that would change who is
// calling, which route is called or how the request is framed. The error never
// repeats a value.
func CheckHeader(name string, values ...string) error {
	if name == "" || strings.ContainsFunc(name, notInHeaderName) {
		return failure.New(failure.InvalidInput, "a header's name is empty or holds a character that HTTP forbids").
			WithHint("use letters, digits and dashes, as in X-Team")
	}
	switch name = http.CanonicalHeaderKey(name); name {
	case "Authorization":
		return failure.New(failure.InvalidInput, "the Authorization header cannot be set directly").
			WithHint("sign in with 'calternal login SERVER', or pipe it a token with --with-token")
	case "Host", "Connection", "Content-Length", "Keep-Alive", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
		"X-Http-Method", "X-Http-Method-Override", "X-Method-Override":
		return failure.New(failure.InvalidInput, "the %s header cannot be set directly", name).
			WithHint("leave it out: it follows from the server address and the action")
	}
	for _, value := range values {
		if !isHeaderValue(value) {
			return failure.New(failure.InvalidInput, "the %s header holds a line break or another control character", name).
				WithHint("give the value on one line")
		}
	}
	return nil
}

func notInHeaderName(r rune) bool {
	return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
}

func isHeaderValue(value string) bool {
	return !strings.ContainsFunc(value, func(r rune) bool { return (r < ' ' && r != '\t') || r == 0x7f })
}

// overlay replaces dst's headers with src's, however src spells their names.
func overlay(dst, src http.Header) {
	for name, values := range src {
		dst[http.CanonicalHeaderKey(name)] = slices.Clone(values)
	}
}
