package outbound

import (
	"net/netip"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Allowance is one exception that the administrator has made, for all users.
type Allowance struct {
	Address   string    `json:"address" doc:"A range in CIDR form, or a host name"`
	CreatedAt time.Time `json:"created_at"`
}

func (a *Allowance) fields() []any { return []any{&a.Address, &a.CreatedAt} }

// Load returns a Dialer with the allowances that are in force.
func Load(tx *store.Tx) (Dialer, error) {
	addresses, err := store.All(tx, store.Column[string], "SELECT address FROM outbound_allowances")
	return newDialer(addresses...), err
}

func newDialer(addresses ...string) (d Dialer) {
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address); err == nil {
			d.ranges = append(d.ranges, prefix)
		} else {
			d.hosts = append(d.hosts, address)
		}
	}
	return d
}

// Allowances returns, in order, up to limit of those after an address.
func Allowances(tx *store.Tx, after string, limit int) ([]Allowance, error) {
	return store.All(tx, (*Allowance).fields, "SELECT address, created_at FROM outbound_allowances WHERE address > ? ORDER BY address LIMIT ?", after, limit)
}

// Allow admits an address, a range or whatever a host name resolves to.
// Allowing it again changes nothing.
func Allow(tx *store.Tx, text string) (Allowance, error) {
	address, err := canonical(text)
	if err != nil {
		return Allowance{}, err
	}
	return store.One(tx, (*Allowance).fields, `INSERT INTO outbound_allowances (address, created_at) VALUES (?, ?)
		ON CONFLICT DO UPDATE SET created_at = created_at RETURNING address, created_at`, address, tx.Now())
}

// Disallow withdraws an allowance.
func Disallow(tx *store.Tx, text string) error {
	address, err := canonical(text)
	if err != nil {
		return err
	}
	return tx.ExecOr(fault.Missing("%s is not among the allowed addresses", address).Hint("see 'calternal action system list-outbound'"),
		"DELETE FROM outbound_allowances WHERE address = ?", address)
}

// canonical returns the form in which an allowance is stored.
func canonical(text string) (string, error) {
	text = strings.TrimSpace(text)
	if addr, err := netip.ParseAddr(text); err == nil {
		addr = destination(addr)
		return netip.PrefixFrom(addr, addr.BitLen()).String(), nil
	}
	if prefix, err := netip.ParsePrefix(text); err == nil && destination(prefix.Addr()) == prefix.Addr() {
		// Whoever writes 192.168.1.20/24 may have meant one host or all of them.
		if prefix != prefix.Masked() {
			return "", fault.Invalidf("%s names both one address and a range", text).Hint("give %s or %s", prefix.Addr(), prefix.Masked())
		}
		return prefix.String(), nil
	}
	host := canonicalHost(text)
	lastLabel := host[strings.LastIndexByte(host, '.')+1:]
	if len(host) > 253 || strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" || strings.Trim(lastLabel, "0123456789") == "" {
		return "", fault.Invalidf("%.80q is not an address, a range or a host name", text).
			Hint("give one such as 192.168.1.20, 10.0.0.0/8 or nas.home.arpa, with no scheme or port")
	}
	return host, nil
}
