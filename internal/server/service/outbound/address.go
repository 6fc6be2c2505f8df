package outbound

import (
	"net/netip"
	"slices"
	"sync"
)

// reserved is what IANA's special-purpose registries keep off the internet,
// within the ranges that otherwise hold ordinary hosts.
var reserved = sync.OnceValue(func() (ranges []netip.Prefix) {
	for _, text := range []string{
		"0.0.0.0/8", "127.0.0.0/8", // this machine
		"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", // private
		"100.64.0.0/10",             // carrier NAT and overlay networks
		"169.254.0.0/16",            // link-local, with clouds' metadata services
		"168.63.129.16/32",          // Azure's host agent, which only looks public
		"192.0.0.0/24", "2001::/23", // protocol assignments, with Teredo
		"192.88.99.0/24", "2002::/16", // 6to4
		"198.18.0.0/15",                                                                   // benchmarking
		"224.0.0.0/3",                                                                     // multicast, future use and broadcast
		"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20", // documentation
	} {
		ranges = append(ranges, netip.MustParsePrefix(text))
	}
	return ranges
})

// destination returns the address that addr really leads to. It strips a zone, and
// unwraps an IPv4 address that is mapped into IPv6 or behind NAT64.
func destination(addr netip.Addr) netip.Addr {
	addr = addr.WithZone("").Unmap()
	if netip.MustParsePrefix("64:ff9b::/96").Contains(addr) {
		return netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	return addr
}

// isPublic reports whether addr is that of a host on the internet.
func isPublic(addr netip.Addr) bool {
	addr = destination(addr)
	return (addr.Is4() || netip.MustParsePrefix("2000::/3").Contains(addr)) && !inRanges(reserved(), addr)
}

func inRanges(ranges []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(addr) })
}
