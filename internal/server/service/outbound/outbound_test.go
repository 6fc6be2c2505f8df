package outbound

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server/fault"
)

// These addresses are only classified. Nothing connects to them.
func TestOnlyInternetAddressesArePublic(t *testing.T) {
	for want, list := range map[bool]string{
		true: `1.1.1.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255
			2606:4700::1111 2001:200::1 ::ffff:1.1.1.1 64:ff9b::101:101`,
		false: `0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 127.255.0.9 169.254.1.1 172.16.0.1 172.31.255.255 192.0.0.8 192.0.2.1
			192.168.1.1 198.19.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 64:ff9b::a00:1
			64:ff9b:1::1 100::1 2001::1 2001:db8::1 2001:db8::1%eth0 2002:7f00:1:: fc00::1 fd00::1 fe80::1 fe80::1%eth0 fec0::1 ff02::1`,
	} {
		for text := range strings.FieldsSeq(list) {
			if got := isPublic(netip.MustParseAddr(text)); got != want {
				t.Errorf("public(%s) = %v", text, got)
			}
		}
	}
}

func TestAnAllowanceCoversOnlyWhatItNames(t *testing.T) {
	d := newDialer("192.168.1.0/24", "nas.home.arpa")
	for _, c := range []struct {
		host, addr string
		want       bool
	}{
		{"any.example", "192.168.1.9", true}, {"any.example", "::ffff:192.168.1.9", true}, {"any.example", "192.168.2.9", false},
		{"NAS.home.arpa.", "10.0.0.1", true}, {"x.nas.home.arpa", "10.0.0.1", false},
	} {
		if got := d.permits(c.host, netip.MustParseAddr(c.addr)); got != c.want {
			t.Errorf("%s at %s: %v", c.host, c.addr, got)
		}
	}
}

func TestAllowancesHaveOneSpelling(t *testing.T) {
	for text, want := range map[string]string{
		" 10.0.0.1 ": "10.0.0.1/32", "::ffff:10.0.0.1": "10.0.0.1/32", "FD00::/8": "fd00::/8", "NAS.Home.Arpa.": "nas.home.arpa",
		"": "", "10.0.0.1/8": "", "10.0.0": "", "*.example": "", "nas:8080": "", "http://nas": "", "::ffff:10.0.0.0/104": "",
	} {
		if got, err := canonical(text); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func get(t *testing.T, d Dialer, address string, timeout time.Duration) (Document, error) {
	t.Helper()
	target, err := url.Parse(address + "?key=s3cret")
	if err != nil {
		t.Fatal(err)
	}
	return d.Fetch(t.Context(), Request{URL: target, MaxBytes: 1000, Timeout: timeout})
}

func wantFault(t *testing.T, err error, code, words string) {
	t.Helper()
	got, ok := errors.AsType[*fault.Error](err)
	if !ok || got.Code != code || !strings.Contains(got.Message, words) || strings.Contains(got.Message, "s3cret") {
		t.Errorf("got %v, want %s with %q and no secret", err, code, words)
	}
}

func TestARefusedAddressGetsNoConnection(t *testing.T) {
	var connections atomic.Int32
	inside := httptest.NewUnstartedServer(http.NotFoundHandler())
	inside.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	inside.Start()
	defer inside.Close()
	front := httptest.NewServer(http.RedirectHandler(inside.URL, http.StatusFound))
	defer front.Close()
	byName := func(s *httptest.Server) string { return strings.Replace(s.URL, "127.0.0.1", "localhost", 1) }

	for _, address := range []string{inside.URL, byName(inside)} {
		_, err := get(t, Dialer{}, address, time.Minute)
		wantFault(t, err, "address_not_allowed", "not a public address")
	}
	_, err := get(t, newDialer("localhost"), byName(front), time.Minute)
	wantFault(t, err, "address_not_allowed", "127.0.0.1")
	if connections.Load() != 0 {
		t.Error("the refused server was connected to")
	}
}

func TestFetchKeepsItsLimits(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/referer", http.StatusMovedPermanently)
		case "/referer":
			fmt.Fprint(w, "from:", r.Referer())
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/large":
			w.Header().Set("Content-Length", "1001")
		case "/packed":
			w.Header().Set("Content-Encoding", "gzip")
			packer := gzip.NewWriter(w)
			fmt.Fprint(packer, strings.Repeat("a", 100_000))
			_ = packer.Close()
		case "/cut":
			w.Header().Set("Content-Length", "10")
			fmt.Fprint(w, "half")
		case "/silent":
			<-r.Context().Done()
		case "/unasked":
			w.WriteHeader(http.StatusNotModified)
		}
	}))
	defer site.Close()
	d := newDialer("127.0.0.1/32")

	if got, err := get(t, d, site.URL+"/moved", time.Minute); err != nil || string(got.Body) != "from:" {
		t.Errorf("after a redirect: %q, %v", got.Body, err)
	}
	for path, want := range map[string][2]string{
		"/loop": {"fetch_failed", "more than 5"}, "/large": {"too_large", "1000"}, "/packed": {"too_large", "1000"},
		"/cut": {"fetch_failed", "whole"}, "/unasked": {"fetch_failed", "304"},
	} {
		_, err := get(t, d, site.URL+path, time.Minute)
		wantFault(t, err, want[0], want[1])
	}
	_, err := get(t, d, site.URL+"/silent", 20*time.Millisecond)
	wantFault(t, err, "fetch_failed", "too long")
}

func TestFetchKeepsEncryption(t *testing.T) {
	site := httptest.NewUnstartedServer(http.NotFoundHandler())
	site.Config.ErrorLog = log.New(io.Discard, "", 0)
	site.StartTLS()
	defer site.Close()
	_, err := get(t, newDialer("127.0.0.1/32"), site.URL, time.Minute)
	wantFault(t, err, "fetch_failed", "certificate")

	at := func(scheme string) *http.Request { return &http.Request{URL: &url.URL{Scheme: scheme}} }
	wantFault(t, checkRedirect(at("http"), []*http.Request{at("https")}), "fetch_failed", "without encryption")
}
