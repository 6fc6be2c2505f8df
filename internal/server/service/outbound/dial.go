// Package outbound is the only way in which the server reaches other hosts.
//
// Users choose those hosts, so the server must not lend them its place in a
// private network. An address is judged as its socket is about to connect,
// after DNS: no spelling, redirect or change of record gets past the check, and
// a refused address is sent nothing. No proxy from the environment is used.
package outbound

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/calternal/calternal/internal/server/fault"
)

const dialTimeout = 10 * time.Second

var errPrivate = errors.New("private address")

// Dialer connects to public addresses, and to the others that the administrator
// has allowed. The zero Dialer allows no others.
type Dialer struct {
	hosts  []string
	ranges []netip.Prefix
}

func (d Dialer) permits(host string, addr netip.Addr) bool {
	return isPublic(addr) || inRanges(d.ranges, destination(addr)) || slices.Contains(d.hosts, canonicalHost(host))
}

func canonicalHost(host string) string { return strings.TrimSuffix(strings.ToLower(host), ".") }

// DialContext is net.Dialer's, for TCP. A refusal is a fault with the code
// address_not_allowed, which does not tell what the name resolved to.
func (d Dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: dialTimeout, Control: func(_, resolved string, _ syscall.RawConn) error {
		if target, err := netip.ParseAddrPort(resolved); err != nil || !d.permits(host, target.Addr()) {
			return errPrivate
		}
		return nil
	}}
	conn, err := dialer.DialContext(ctx, network, address)
	if errors.Is(err, errPrivate) {
		return nil, fault.New(fault.Invalid, "address_not_allowed", "%.255q is not a public address, so the server does not connect to it", host).
			Hint("an administrator can allow it with 'calternal action system allow-outbound --address ADDRESS --confirm'")
	}
	return conn, err
}
