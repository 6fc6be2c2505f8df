package onetime

import (
	"net"
	"net/url"
	"strings"

	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// defaultAddress is the address that 'calternal serve' uses by default. Links use it
// until a server has recorded another.
const defaultAddress = "http://localhost:8420"

// Remember records the server's public address, so that a process which is not
// serving can make links.
func Remember(tx *store.Tx, base *url.URL) error {
	return tx.Exec("INSERT OR REPLACE INTO address (only, url) VALUES (1, ?)", base.String())
}

// Base returns the URL at which browsers find the server, given the api.Origin of
// the caller's request. No header can make it name another machine.
func Base(tx *store.Tx, caller *auth.Caller, origin *url.URL) (*url.URL, error) {
	if origin != nil && (caller == nil || !caller.Local) {
		return Localhost(origin), nil
	}
	text, err := store.Value[string](tx, "SELECT coalesce((SELECT url FROM address), ?)", defaultAddress)
	if err != nil {
		return nil, err
	}
	return url.Parse(text)
}

// Localhost puts localhost in place of a loopback address in origin, since a
// passkey cannot belong to an IP address.
func Localhost(origin *url.URL) *url.URL {
	if origin != nil && net.ParseIP(origin.Hostname()).IsLoopback() {
		origin.Host = strings.TrimSuffix("localhost:"+origin.Port(), ":")
	}
	return origin
}
