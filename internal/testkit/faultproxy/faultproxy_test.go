package faultproxy_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/testkit/faultproxy"
)

const size = 1 << 20

func start(t *testing.T, roundTrip time.Duration) *faultproxy.Proxy {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(bytes.Repeat([]byte("x"), size))
	}))
	t.Cleanup(server.Close)
	proxy, err := faultproxy.Start(server.URL, roundTrip)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(proxy.Close)
	return proxy
}

func fetch(t *testing.T, url string) (int64, error) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	return io.Copy(io.Discard, reply.Body)
}

func TestADelayedStreamArrivesWholeAndIsCounted(t *testing.T) {
	proxy := start(t, 2*time.Millisecond)
	if n, err := fetch(t, proxy.URL()); n != size || err != nil {
		t.Fatalf("read %d bytes, %v", n, err)
	}
	if up, down := proxy.Bytes(faultproxy.Up), proxy.Bytes(faultproxy.Down); up == 0 || down < size {
		t.Errorf("counted %d bytes up and %d down", up, down)
	}
}

func TestACutFallsOnTheExactByteAndOnlyOnce(t *testing.T) {
	const at = 100_001
	proxy := start(t, 0)
	proxy.After(faultproxy.Down, at, proxy.Cut)
	if n, err := fetch(t, proxy.URL()); err == nil || n > at {
		t.Fatalf("read %d bytes, %v; want a broken reply", n, err)
	}
	if got := proxy.Bytes(faultproxy.Down); got != at {
		t.Errorf("%d bytes passed, want %d", got, at)
	}
	if n, err := fetch(t, proxy.URL()); n != size || err != nil {
		t.Errorf("after the cut: read %d bytes, %v", n, err)
	}
}
