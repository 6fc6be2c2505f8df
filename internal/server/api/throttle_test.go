package api

import (
	"math/rand/v2"
	"net/http"
	"net/netip"
	"testing"
	"time"
)

func TestClientIsWhatOnlyOurProxyCouldHaveWritten(t *testing.T) {
	for _, c := range []struct {
		peer      string
		forwarded []string
		proxied   bool
		want      string
	}{
		{"127.0.0.1:9", []string{"192.0.2.1"}, false, "127.0.0.1/32"},
		{"127.0.0.1:9", []string{"192.0.2.1, 192.0.2.2"}, true, "192.0.2.2/32"},
		{"172.17.0.1:9", []string{"192.0.2.1", "192.0.2.3"}, true, "192.0.2.3/32"},
		{"198.51.100.1:9", []string{"192.0.2.1"}, true, "198.51.100.1/32"},
		{"[::1]:9", []string{"2001:db8::1:2"}, true, "2001:db8::/64"},
		{"[::ffff:127.0.0.1]:9", []string{"unknown"}, true, "127.0.0.1/32"},
		{"127.0.0.1:9", nil, true, "127.0.0.1/32"},
	} {
		request := &http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": c.forwarded}}
		if got := clientOf(request, c.proxied).String(); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestOneAddressCannotLockOutTheRest(t *testing.T) {
	var limits attempts
	now, busy, other := time.Now(), netip.MustParsePrefix("192.0.2.1/32"), netip.MustParsePrefix("192.0.2.2/32")
	for i := range 10 * overallBurst {
		if refused := limits.signIn("sign-in", busy, now) > 0; refused != (i >= addressBurst) {
			t.Fatalf("attempt %d: refused is %v", i, refused)
		}
	}
	if limits.signIn("sign-in", other, now) > 0 || limits.signIn("other kind", busy, now) > 0 {
		t.Error("another address or kind was refused")
	}
	if wait := limits.signIn("sign-in", busy, now); limits.signIn("sign-in", busy, now.Add(wait)) > 0 {
		t.Errorf("still refused after the %v that it was told to wait", wait)
	}
}

func TestManyAddressesAreBoundedInRateAndMemory(t *testing.T) {
	var limits attempts
	random, start := rand.New(rand.NewPCG(1, 6)), time.Now()
	now, allowed := start, 0
	for range 100_000 {
		now = now.Add(time.Duration(random.IntN(20)) * time.Millisecond)
		address := netip.AddrFrom4([4]byte{10, byte(random.Uint32()), byte(random.Uint32()), 1})
		if limits.signIn("sign-in", netip.PrefixFrom(address, 32), now) == 0 {
			allowed++
		}
		if held := len(limits.limiters); held > 2*(overallBurst+addressBurst*int(addressEvery/overallEvery)) {
			t.Fatalf("%d addresses are held", held)
		}
	}
	if most := overallBurst + int(now.Sub(start)/overallEvery) + 1; allowed > most || allowed < most/2 {
		t.Errorf("%d attempts were allowed, of at most %d", allowed, most)
	}
}
