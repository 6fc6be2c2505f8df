package api

import (
	"maps"
	"math"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/calternal/calternal/internal/server/fault"
)

// The limits on each kind of sign-in attempt.
const (
	addressBurst = 30
	addressEvery = 2 * time.Second
	overallBurst = 300
	overallEvery = 100 * time.Millisecond
	// An address is remembered only for an attempt that the overall limit let
	// through, and is forgotten once its allowance is whole again. So fewer
	// than this many are ever worth keeping.
	mostAddresses = 2 * (overallBurst + addressBurst*int(addressEvery/overallEvery))
)

// Throttle counts one sign-in attempt of the kind name, and refuses it when its
// address, or everyone together, has made too many. What one address is refused
// costs the others nothing.
func Throttle(c *Call, name string) error {
	if c.Caller != nil && c.Caller.Local {
		return nil
	}
	wait := c.backend.attempts.take(name, clientOf(c.Request, c.backend.PublicURL != nil), c.Tx.Now())
	if wait == 0 {
		return nil
	}
	seconds := int(math.Ceil(wait.Seconds()))
	c.Header.Set("Retry-After", strconv.Itoa(seconds))
	return fault.New(fault.RateLimited, "rate_limited", "too many sign-in attempts").Hint("try again in %d s", seconds)
}

// clientOf is the network that a request came from. Behind a proxy, which is a
// peer on loopback or a private network, that is the last address in
// X-Forwarded-For: the client wrote any before it.
func clientOf(r *http.Request, proxied bool) netip.Prefix {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	address := peer.Addr().Unmap()
	if proxied && (address.IsLoopback() || address.IsPrivate()) {
		hops := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
		if last, err := netip.ParseAddr(strings.TrimSpace(hops[strings.LastIndexByte(hops, ',')+1:])); err == nil {
			address = last.Unmap()
		}
	}
	// One IPv6 customer has a whole /64.
	network, _ := address.Prefix(min(address.BitLen(), 64))
	return network
}

// attempts holds the allowances for each kind of attempt.
type attempts struct {
	mu    sync.Mutex
	kinds map[string]*allowance
}

type allowance struct {
	overall   *rate.Limiter
	addresses map[netip.Prefix]*rate.Limiter
}

// take returns zero if the attempt may go on, and otherwise how long to wait.
func (a *attempts) take(name string, client netip.Prefix, now time.Time) time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.kinds == nil {
		a.kinds = map[string]*allowance{}
	}
	kind := a.kinds[name]
	if kind == nil {
		kind = &allowance{rate.NewLimiter(rate.Every(overallEvery), overallBurst), map[netip.Prefix]*rate.Limiter{}}
		a.kinds[name] = kind
	}
	own := kind.addresses[client]
	if own == nil {
		own = rate.NewLimiter(rate.Every(addressEvery), addressBurst)
	}
	if own.TokensAt(now) < 1 {
		return addressEvery
	}
	if !kind.overall.AllowN(now, 1) {
		return overallEvery
	}
	own.AllowN(now, 1)
	if len(kind.addresses) >= mostAddresses {
		maps.DeleteFunc(kind.addresses, func(_ netip.Prefix, l *rate.Limiter) bool { return l.TokensAt(now) >= addressBurst })
	}
	kind.addresses[client] = own
	return 0
}
