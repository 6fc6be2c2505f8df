package httpx_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
)

func save(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.pem")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func certificatePEM(m *mock) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: m.Certificate().Raw}))
}

func authorityFile(t *testing.T, m *mock) string { return save(t, certificatePEM(m)) }

func TestPrivateAuthority(t *testing.T) {
	m := unstarted(t, func(w http.ResponseWriter, r *http.Request) { answer(200, `"`+r.Proto+`"`)(w, r) })
	m.EnableHTTP2 = true
	m.StartTLS()

	var trace strings.Builder
	untrusting := connect(t, m.URL, httpx.Options{Trace: &trace})
	wantFailure(t, call(t, untrusting, read("/")), failure.Unavailable, "--ca-file")
	if attempts := strings.Count(trace.String(), "> GET"); attempts != 1 {
		t.Errorf("an untrusted server was tried %d times", attempts)
	}
	wantFailure(t, call(t, untrusting, write("/", "{}")), failure.Unavailable, "nothing was sent")
	m.wantRequests(t, 0)

	clean := certificatePEM(m)
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{clean, strings.TrimSpace(clean), "\uFEFF" + windows, wide} {
		if got := succeed(t, connect(t, m.URL, httpx.Options{CAFile: save(t, text)}), write("/", "")); got != `"HTTP/2.0"` {
			t.Errorf("spoke %s", got)
		}
	}
}

func TestClientCertificate(t *testing.T) {
	m := unstarted(t, answer(200, "{}"))
	m.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	m.StartTLS()
	der, err := x509.MarshalPKCS8PrivateKey(m.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	key, ca := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})), authorityFile(t, m)

	wantFailure(t, call(t, connect(t, m.URL, httpx.Options{CAFile: ca}), read("/")), failure.Unavailable, "--client-cert")
	succeed(t, connect(t, m.URL, httpx.Options{CAFile: ca, CertFile: ca, KeyFile: save(t, key)}), read("/"))
	succeed(t, connect(t, m.URL, httpx.Options{CAFile: ca, CertFile: save(t, key+certificatePEM(m))}), read("/"))
	m.wantRequests(t, 2)

	for words, o := range map[string]httpx.Options{
		"cannot read the CA file": {CAFile: ca + ".missing"},
		"holds no certificate":    {CAFile: save(t, key)},
		"needs its certificate":   {KeyFile: ca},
		"matching pair":           {CertFile: ca},
	} {
		_, err := tryConnect(t, m.URL, o)
		wantFailure(t, err, failure.Usage, words)
	}
}

func TestPlainServer(t *testing.T) {
	m := serve(t, answer(200, "{}"))
	succeed(t, connect(t, m.URL, httpx.Options{CAFile: filepath.Join(t.TempDir(), "never-read.pem")}), read("/"))
	secure := connect(t, strings.Replace(m.URL, "http:", "https:", 1), httpx.Options{})
	wantFailure(t, call(t, secure, write("/", "{}")), failure.Unavailable, "does not speak TLS", "nothing was sent")
}
