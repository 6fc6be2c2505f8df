package passkeys_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server"
	"github.com/calternal/calternal/internal/testkit/passkeytest"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

func inspect(t *testing.T, s *servertest.Server, link string) servertest.Reply {
	t.Helper()
	return passkeytest.New(t, s).Step("join/inspect", object{"secret": passkeytest.Secret(t, link)})
}

// serve prepares the folder of s as `serve --public-url` would, and returns the
// handler and the setup link.
func serve(t *testing.T, s *servertest.Server, address string) (http.Handler, string) {
	t.Helper()
	public, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	opened, err := server.Open(t.Context(), s.Dir, server.Options{PublicURL: public})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = opened.Close() })
	link, err := opened.PrepareSignIn(t.Context(), public)
	if err != nil {
		t.Fatal(err)
	}
	return opened.Handler(), link
}

func TestFirstLinkGivesTheExistingOwnerAPasskey(t *testing.T) {
	s := servertest.Start(t)
	b := passkeytest.New(t, s)
	_, earlier := serve(t, s, b.Passkey.Origin)
	_, link := serve(t, s, b.Passkey.Origin)
	inspect(t, s, earlier).Fails(404, "link_invalid")
	inspect(t, s, link).Want(200).Has("purpose", "setup").Has("name", "owner")

	b.Join(link).Want(200).Has("user.id", s.Get("/api/v1/account").Text("user.id"))
	inspect(t, s, link).Fails(404, "link_invalid")

	// The passkey is of no use on another host, and that host's link must not outlive it.
	_, elsewhere := serve(t, s, "https://home.example")
	inspect(t, s, elsewhere).Want(200)
	if _, link = serve(t, s, b.Passkey.Origin); link != "" {
		t.Errorf("the owner has a passkey, yet got %s", link)
	}
	inspect(t, s, elsewhere).Fails(404, "link_invalid")
}

func TestPublicURLDecidesTheOriginAndTheLinks(t *testing.T) {
	s := servertest.Start(t)
	handler, link := serve(t, s, "https://home.example:8443/cal")
	front := httptest.NewServer(handler)
	defer front.Close()
	s.URL = front.URL

	b := passkeytest.New(t, s)
	b.Join(link).Fails(403, "passkey_refused")
	b.Passkey.Origin = "https://home.example:8443"
	b.Join(link).Want(200)
	b.SignIn().Want(200)
	passkeys(b).Has("items.0.host", "home.example")

	invitation := s.Do(http.MethodPost, "/api/v1/invitations", object{"name": "guest"}, "X-Forwarded-Host", "other.example").Want(201)
	for _, link := range []string{link, invitation.Text("url"), passkeytest.RecoveryLink(t, s, "owner")} {
		if !strings.HasPrefix(link, "https://home.example:8443/cal/join#") {
			t.Errorf("the link %s is not at the public URL", link)
		}
	}
}

func TestLinksOnLoopbackKeepTLS(t *testing.T) {
	s := servertest.Start(t)
	request := httptest.NewRequest(http.MethodPost, "https://[::1]:8443/api/v1/invitations", strings.NewReader(`{"name":"guest"}`))
	request.Header.Set("Authorization", "Bearer "+s.Token)
	recorder := httptest.NewRecorder()
	s.Handler.ServeHTTP(recorder, request)
	if !strings.Contains(recorder.Body.String(), `"https://localhost:8443/join#`) {
		t.Errorf("status %d: %s", recorder.Code, recorder.Body)
	}
}

func TestHostHeaderNeverChoosesTheRelyingParty(t *testing.T) {
	s := servertest.Start(t)
	recorder := httptest.NewRecorder()
	s.Handler.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, "http://other.example/api/v1/auth/sign-in/begin", nil))
	if recorder.Code != 409 || !strings.Contains(recorder.Body.String(), "--public-url") {
		t.Errorf("status %d: %s", recorder.Code, recorder.Body)
	}
}

func TestRecoveryEndsPasskeysAndSessionsOnlyOnceItSucceeds(t *testing.T) {
	s := servertest.Start(t)
	token := s.Member("member")
	lost, owner := passkeytest.SignedIn(t, s, "member"), passkeytest.SignedIn(t, s, "owner")
	s.Do(http.MethodPost, "/api/v1/passkeys/recover", object{"user": "member"}).Fails(403, "forbidden")

	earlier := passkeytest.RecoveryLink(t, s, "member")
	link := passkeytest.RecoveryLink(t, s, "member")
	inspect(t, s, earlier).Fails(404, "link_invalid")
	b := passkeytest.New(t, s)
	b.Passkey.Unverified = true
	b.Join(link).Fails(403, "passkey_refused")
	passkeys(lost).Has("items.#", "1")

	b.Passkey.Unverified = false
	b.Join(link).Want(200).Has("user.name", "member")
	account(lost).Want(401)
	lost.SignIn().Fails(403, "passkey_unknown")
	token.Get("/api/v1/passkeys").Has("items.#", "1")
	passkeys(owner).Has("items.#", "1")
	inspect(t, s, link).Fails(404, "link_invalid")

	late := passkeytest.RecoveryLink(t, s, "member")
	s.Advance(time.Hour)
	inspect(t, s, late).Fails(404, "link_invalid")
}
