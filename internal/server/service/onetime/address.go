package onetime

import (
	"net"
	"net/url"
	"strings"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// neverServed is where a folder will be found once it is served with no flags.
const neverServed = "http://localhost:8420"

// Remember records where browsers find the server, for the links that are made
// in a process that does not serve.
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
	text, err := store.Value[string](c.Tx, "SELECT coalesce((SELECT url FROM address), ?)", neverServed)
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
