package httpx

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/failure"
)

// Link is the address of a reply's next page, as the server wrote it.
type Link struct {
	target string
	from   *url.URL
}

// To returns the link that a reply at l's address means by target.
func (l *Link) To(target string) *Link { return &Link{target: target, from: l.from} }

// NextLink finds rel="next" in the Link headers of RFC 8288, or returns nil.
func NextLink(response *http.Response) *Link {
	rest := strings.Join(response.Header.Values("Link"), ",")
	for {
		_, link, _ := strings.Cut(rest, "<")
		target, after, found := strings.Cut(link, ">")
		if !found {
			return nil
		}
		var parameters map[string]string
		parameters, rest = linkParameters(after)
		// With an anchor, the link is about some other resource. Sentry always links
		// to a next page, and says whether it has results.
		if slices.Contains(strings.Fields(strings.ToLower(parameters["rel"])), "next") && parameters["anchor"] == "" && parameters["results"] != "false" {
			return &Link{target: strings.TrimSpace(target), from: response.Request.URL}
		}
	}
}

// linkParameters reads up to the comma that ends a link. Unlike
// mime.ParseMediaType, it must find that end, and takes a name with no value.
func linkParameters(text string) (parameters map[string]string, rest string) {
	parameters = map[string]string{}
	text += ","
	start, quoted := 0, false
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			at++
		case !quoted && (c == ';' || c == ','):
			name, value, _ := strings.Cut(text[start:at], "=")
			parameters[strings.ToLower(strings.TrimSpace(name))] = strings.Trim(value, "\" \t")
			if start = at + 1; c == ',' {
				return parameters, text[start:]
			}
		}
	}
	return parameters, ""
}

// Prefix is the escaped path that the server's routes are under.
func (c *Client) Prefix() string { return c.server.EscapedPath() }

// Follow turns a link into a Request's URI. It refuses one that leaves the
// server's origin, or base below its prefix, because the token would go there.
//
// A server behind a proxy often names itself by another origin or prefix. If the link
// is to the route that was just called, its query is sent to that route here.
func (c *Client) Follow(link *Link, base string) (string, error) {
	target, err := link.from.Parse(link.target)
	if err != nil {
		return "", failure.New(failure.Failed, "the link to the next page is not a valid address").
			WithHint("leave out --all, and ask for each page with the action's own flags")
	}
	below, inside := strings.CutPrefix(target.EscapedPath(), c.Prefix()+base+"/")
	segments := strings.FieldsFunc(target.Path, func(r rune) bool { return r == '/' || r == '\\' || r == ';' })
	if inside = inside && sameOrigin(target, c.server); !inside && target.RawQuery != "" && sameRoute(target, link.from) {
		below, inside = strings.CutPrefix(link.from.EscapedPath(), c.Prefix()+base+"/")
	}
	if !inside || target.User != nil || slices.Contains(segments, "..") {
		return "", failure.New(failure.Failed, "the next page is at %s, outside %s, and was not asked for", c.scrub(withoutSecrets(target)), c.name+base).
			WithHint("if that is the same service, use that address as the server; or ask for each page with the action's own flags")
	}
	uri := base + "/" + below
	if target.RawQuery != "" {
		uri += "?" + strings.ReplaceAll(target.RawQuery, " ", "%20")
	}
	return uri, nil
}

// sameRoute reports whether two paths differ only by a prefix.
func sameRoute(a, b *url.URL) bool {
	long, short := a.Path, b.Path
	if len(long) < len(short) {
		long, short = short, long
	}
	return long == short || len(short) > 1 && strings.HasSuffix(long, short)
}
