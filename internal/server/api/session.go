package api

import (
	"net/http"
	"net/netip"
	"net/url"

	"github.com/calternal/calternal/internal/server/auth"
)

const (
	// SessionCookie holds a browser's session.
	SessionCookie = "calternal_session"
	// SessionHeader, with any value, must come with SessionCookie for that to
	// count. The server allows no CORS, so no other site's page can send it.
	SessionHeader = "X-Requested-With"
)

// SetSession signs the browser in with the secret of a session.
func SetSession(c *Call, secret string) { setCookie(c, secret, int(auth.SessionLife.Seconds())) }

// ClearSession makes the browser forget its session.
func ClearSession(c *Call) { setCookie(c, "", -1) }

func setCookie(c *Call, value string, maxAge int) {
	cookie := http.Cookie{Name: SessionCookie, Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true, Secure: true, SameSite: http.SameSiteStrictMode}
	c.Header.Set("Set-Cookie", cookie.String())
}

// Origin is where browsers reach the server: its public URL, or else the
// request's own origin if that is loopback. It is nil otherwise, since the
// caller chooses the Host header.
func Origin(c *Call) *url.URL {
	if public := c.backend.PublicURL; public != nil {
		return new(*public)
	}
	origin := &url.URL{Scheme: "http", Host: c.Request.Host}
	if address, _ := netip.ParseAddr(origin.Hostname()); address.IsLoopback() || origin.Hostname() == "localhost" {
		return origin
	}
	return nil
}
