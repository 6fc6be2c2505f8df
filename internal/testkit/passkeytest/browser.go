package passkeytest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/service/onetime"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

// Browser keeps a session's cookie, and has one passkey at hand.
type Browser struct {
	Passkey *Authenticator
	// Session is the cookie's value.
	Session string

	t      testing.TB
	client servertest.Client
}

// New returns a browser that has neither a session nor a passkey.
func New(t testing.TB, s *servertest.Server) *Browser {
	return &Browser{t: t, client: s.As(""), Passkey: NewAuthenticator(t, strings.Replace(s.URL, "127.0.0.1", "localhost", 1))}
}

// SignedIn returns a browser with a fresh session of the user with this name.
// It gets there by recovery, which ends that user's earlier browser sessions.
func SignedIn(t testing.TB, s *servertest.Server, user string) *Browser {
	t.Helper()
	b := New(t, s)
	b.Join(RecoveryLink(t, s, user)).Want(http.StatusOK)
	return b
}

// RecoveryLink returns the URL that --local gives for a user's recovery.
func RecoveryLink(t testing.TB, s *servertest.Server, user string) string {
	t.Helper()
	body, err := json.Marshal(servertest.JSON{"user": user})
	if err != nil {
		t.Fatal(err)
	}
	recorder := httptest.NewRecorder()
	s.Owner.ServeHTTP(recorder, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/api/v1/passkeys/recover", strings.NewReader(string(body))))
	var link onetime.NewJoinLink
	if err := json.Unmarshal(recorder.Body.Bytes(), &link); err != nil || link.URL == "" {
		t.Fatalf("status %d: %s", recorder.Code, recorder.Body)
	}
	return link.URL
}

// Secret returns the fragment of a one-time link.
func Secret(t testing.TB, link string) string {
	t.Helper()
	parsed, err := url.Parse(link)
	if err != nil {
		t.Fatal(err)
	}
	return parsed.Fragment
}

// Do sends one request as a page of the server's would.
func (b *Browser) Do(method, uri string, body any) servertest.Reply {
	b.t.Helper()
	reply := b.client.Do(method, uri, body, api.SessionHeader, "test", "Cookie", api.SessionCookie+"="+b.Session)
	if cookie, err := http.ParseSetCookie(reply.Header.Get("Set-Cookie")); err == nil {
		b.Session = cookie.Value
	}
	return reply
}

// Step sends one step of a ceremony, such as sign-in/begin.
func (b *Browser) Step(name string, body any) servertest.Reply {
	b.t.Helper()
	return b.Do(http.MethodPost, "/api/v1/auth/"+name, body)
}

// Join makes the browser's passkey through a one-time link, and returns the last reply.
func (b *Browser) Join(link string) servertest.Reply {
	b.t.Helper()
	secret := Secret(b.t, link)
	options := b.Step("join/begin", servertest.JSON{"secret": secret}).Want(http.StatusOK)
	return b.Step("join/finish", servertest.JSON{"secret": secret, "credential": b.Passkey.Create(options)})
}

// SignIn starts a session, and returns the last reply.
func (b *Browser) SignIn() servertest.Reply {
	b.t.Helper()
	return b.prove("sign-in")
}

// Assert makes the session fresh again, and returns the last reply.
func (b *Browser) Assert() servertest.Reply {
	b.t.Helper()
	return b.prove("assert")
}

func (b *Browser) prove(ceremony string) servertest.Reply {
	b.t.Helper()
	options := b.Step(ceremony+"/begin", nil).Want(http.StatusOK)
	return b.Step(ceremony+"/finish", servertest.JSON{"credential": b.Passkey.Get(options)})
}
