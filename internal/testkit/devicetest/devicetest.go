// Package devicetest stands in for the browser that approves a device.
package devicetest

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

// Browser is a signed-in session.
type Browser struct {
	client servertest.Client
	secret string
}

// SignIn starts a session for user, as if a passkey had been used at assertedAt.
func SignIn(t testing.TB, s *servertest.Server, user servertest.Client, assertedAt time.Time) Browser {
	t.Helper()
	browser, id := Browser{client: s.As("")}, user.Get("/api/v1/account").Text("user.id")
	folder, err := store.Open(t.Context(), s.Dir, store.Options{})
	if err != nil {
		t.Fatal(err)
	}
	err = folder.Write(t.Context(), func(tx *store.Tx) error {
		found, err := auth.UserByID(tx, id)
		if err == nil {
			_, browser.secret, err = auth.Issue(tx, found, auth.Token{Kind: auth.KindSession, Name: "browser"}, assertedAt)
		}
		return err
	})
	if err := errors.Join(err, folder.Close()); err != nil {
		t.Fatal(err)
	}
	return browser
}

// Do sends a request as the server's own pages do.
func (b Browser) Do(method, uri string) servertest.Reply {
	return b.client.Do(method, uri, nil, "Cookie", api.SessionCookie+"="+b.secret, api.SessionHeader, "page")
}

// Decide answers a code with "approve" or "deny".
func (b Browser) Decide(code, answer string) servertest.Reply {
	return b.Do(http.MethodPost, "/api/v1/devices/"+code+"/"+answer)
}
