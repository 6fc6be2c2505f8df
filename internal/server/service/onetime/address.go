package onetime

import (
	"net"
	"net/url"
	"strings"

	"github.com/calternal/calternal/internal/server/api"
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

// Base returns the URL at which browsers find the server. No header can make it
// name another machine.
func Base(c *api.Call) (*url.URL, error) {
	if c.Caller == nil || !c.Caller.Local {
		if origin := Origin(c); origin != nil {
			return origin, nil
		}
	}
	text, err := store.Value[string](c.Tx, "SELECT coalesce((SELECT url FROM address), ?)", defaultAddress)
	if err != nil {
		return nil, err
	}
	return url.Parse(text)
}

// Origin is api.Origin with localhost in place of a loopback address, since a
// passkey cannot belong to an IP address.
func Origin(c *api.Call) *url.URL {
	origin := api.Origin(c)
	if origin == nil {
		return nil
	}
	if net.ParseIP(origin.Hostname()).IsLoopback() {
		origin.Host = strings.TrimSuffix("localhost:"+origin.Port(), ":")
	}
	return origin
}
