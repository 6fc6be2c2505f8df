package httpx

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

// authorize puts the token in the header where the request's scheme wants it.
func (x *exchange) authorize(header http.Header) error {
	token, name := x.token, x.Auth.Name
	if token == "" {
		return nil
	}
	switch x.Auth.Scheme {
	case registry.SchemeQuery:
	case registry.SchemeBasic:
		header.Set("Authorization", "Basic "+basic(token))
	case registry.SchemeHeader:
		if err := CheckHeader(name); err != nil && !strings.EqualFold(name, "Authorization") {
			return err
		}
		header.Set(name, token)
	case registry.SchemeCookie:
		if strings.ContainsFunc(name, notInHeaderName) || strings.Contains(token, ";") {
			return failure.New(failure.Usage, "the token cannot be sent as the cookie %q", name).
				WithHint("sign in with the cookie's value alone, with no ; in it")
		}
		header.Set("Cookie", strings.Join(append(header.Values("Cookie"), name+"="+token), "; "))
	default:
		header.Set("Authorization", "Bearer "+token)
	}
	return nil
}

// withQueryKey returns the address with an API key in its query. The key is added
// to each attempt as it leaves, so it follows a redirect and is in no trace or
// error. It replaces the copy that a link or a redirect may hold.
func (x *exchange) withQueryKey(address *url.URL) *url.URL {
	if x.Auth.Scheme != registry.SchemeQuery || x.token == "" {
		return address
	}
	pairs := slices.DeleteFunc(strings.Split(address.RawQuery, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name)
		return pair == "" || name == x.Auth.Name
	})
	keyed := *address
	keyed.RawQuery = strings.Join(append(pairs, QueryEscape(x.Auth.Name)+"="+QueryEscape(x.token)), "&")
	return &keyed
}

// QueryEscape writes a space as %20, since not every server reads + as one.
func QueryEscape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// basic encodes a token for Basic authentication. A token with no colon is a user
// name with an empty password, as services that issue API keys expect.
func basic(token string) string {
	if !strings.Contains(token, ":") {
		token += ":"
	}
	return base64.StdEncoding.EncodeToString([]byte(token))
}

// scrub redacts each encoding of a token in text that a server wrote. It skips
// encodings so short that they could occur in ordinary words.
func scrub(text, token string) string {
	const shortest = 6
	_, password, _ := strings.Cut(token, ":")
	for _, spelling := range []string{
		basic(token), token, QueryEscape(token), url.QueryEscape(token), strings.ReplaceAll(token, "/", `\/`), password,
	} {
		if len(spelling) >= shortest {
			text = strings.ReplaceAll(text, spelling, Redacted)
		}
	}
	return text
}
