package httpx

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/calternal/calternal/internal/failure"
)

// TokenSource gives a token that has not expired and, if it can get another, is not
// the refused one, which may be empty. It must be safe for concurrent use.
type TokenSource func(ctx context.Context, refused string) (string, error)

// secrets are the tokens and other secrets that a client has sent.
type secrets struct {
	mu  sync.Mutex
	all []string
}

func (s *secrets) add(secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if secret != "" && !slices.Contains(s.all, secret) {
		s.all = append(s.all, secret)
	}
}

func (s *secrets) list() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.all
}

// scrub redacts the client's secrets in text that a server wrote.
func (c *Client) scrub(text string) string {
	for _, secret := range c.secrets.list() {
		text = scrub(text, secret)
	}
	return text
}

// open sends the request with the current token. When a token that can be renewed is
// refused, a read is sent once more with a new one. A write never is, but the token is
// still renewed, so that the user's next attempt works.
func (x *exchange) open(ctx context.Context, defaults http.Header) (*http.Response, error) {
	if x.client.auth != nil {
		x.Auth = *x.client.auth
	}
	if x.token = x.client.token; x.client.source == nil {
		return x.send(ctx, defaults)
	}
	if err := x.takeToken(ctx, ""); err != nil {
		return nil, err
	}
	response, err := x.send(ctx, defaults)
	if !failure.Is(err, failure.Unauthenticated) {
		return response, err
	}
	refused := x.token
	switch renewal := x.takeToken(ctx, refused); {
	case renewal != nil:
		return nil, renewal
	case x.token == refused:
		return nil, err
	case x.SafeRead && x.reads():
		return x.send(ctx, defaults)
	}
	return nil, failure.New(failure.Unauthenticated, "%s; the token has been renewed, and the request was not sent again", failure.From(err).Message).
		WithHint("run the command again")
}

func (x *exchange) takeToken(ctx context.Context, refused string) (err error) {
	if x.token, err = x.client.source(ctx, refused); err != nil {
		return failure.From(err)
	}
	x.client.secrets.add(x.token)
	return checkToken(x.token)
}

func checkToken(token string) error {
	if !isHeaderValue(token) {
		return failure.New(failure.Unauthenticated, "the token holds a line break or another control character").
			WithHint("copy the token again, on one line")
	}
	return nil
}

// redact is scrub for a trace, which also hides a secret that is very short.
func (s *secrets) redact(line string) string {
	for _, secret := range s.list() {
		line = strings.ReplaceAll(scrub(line, secret), secret, Redacted)
	}
	return line
}
