package cli

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-webauthn/webauthn/protocol"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/server"
)

// parsePublicURL refuses an address at which no browser would offer a passkey.
func parsePublicURL(text string) (*url.URL, error) {
	public, err := httpx.ParseServer(text)
	if err != nil {
		return nil, err
	}
	host := public.Hostname()
	switch {
	case strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }):
		return nil, failure.New(failure.Usage, "the host in --public-url is not ASCII").WithHint("write it as browsers send it, in its xn-- form")
	case protocol.ValidateRPID(host) != nil:
		return nil, failure.New(failure.Usage, "passkeys cannot belong to the host %q", host).
			WithHint("give --public-url a domain name, as in https://home.example, and not an IP address")
	case public.Scheme != "https" && host != "localhost":
		return nil, failure.New(failure.Usage, "--public-url must start with https://").WithHint("browsers offer passkeys over plain HTTP only on localhost")
	}
	return public, nil
}

// localhostURL returns nil if the name localhost does not lead to address.
func localhostURL(address *net.TCPAddr, secure bool) *url.URL {
	if ip := address.IP; !ip.IsUnspecified() && !ip.Equal(net.IPv4(127, 0, 0, 1)) && !ip.Equal(net.IPv6loopback) {
		return nil
	}
	local := &url.URL{Scheme: "http", Host: net.JoinHostPort("localhost", strconv.Itoa(address.Port))}
	if secure {
		local.Scheme = "https"
	}
	return local
}

// prepareSignIn returns what to tell the user about signing in with a browser.
// It never stops the server, which can still be read when its disk is full.
func prepareSignIn(ctx context.Context, folder *server.Server, base *url.URL, address *net.TCPAddr, secure bool) (notices []string) {
	if base == nil {
		if base = localhostURL(address, secure); base == nil || !address.IP.IsLoopback() {
			notices = append(notices, "to sign in from a browser on another machine, give --public-url https://HOST")
		}
		if base == nil {
			return notices
		}
	}
	link, err := folder.PrepareSignIn(ctx, base)
	switch {
	case err != nil:
		return append(notices, fmt.Sprintf("cannot prepare one-time links: %v", err))
	case link != "":
		return append(notices, "to give the owner a passkey, open this one-time link within an hour:", "  "+link)
	}
	return notices
}
