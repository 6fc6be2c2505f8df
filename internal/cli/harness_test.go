package cli_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/cli"
	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

// machine is a user's computer, with a configuration folder of its own.
type machine struct {
	t         *testing.T
	configDir string
}

func (m machine) env(stdin io.Reader, stdout, stderr io.Writer) app.Env {
	variables := map[string]string{"CALTERNAL_CONFIG_DIR": m.configDir}
	return app.Env{Stdin: stdin, Stdout: stdout, Stderr: stderr, Getenv: func(name string) string { return variables[name] }}
}

// run requires success or failure, and returns all that the command printed.
func (m machine) run(succeeds bool, stdin string, args ...string) string {
	m.t.Helper()
	var out bytes.Buffer
	if code := cli.Run(m.t.Context(), m.env(strings.NewReader(stdin), &out, &out), args); (code == 0) != succeeds {
		m.t.Fatalf("%q exits %d:\n%s", args, code, &out)
	}
	return out.String()
}

func (m machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

// certify writes NAME.pem and NAME.key for loopback, signed by themselves.
func (m machine) certify(name string) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	m.must(err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	template.Subject.CommonName = name
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	m.must(err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	m.must(err)
	m.must(os.WriteFile(name+".pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600))
	m.must(os.WriteFile(name+".key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
	pair, err := tls.LoadX509KeyPair(name+".pem", name+".key")
	m.must(err)
	return pair
}

// signedIn starts a gateway before a real server, and signs in through it.
func signedIn(t *testing.T, gateway func(w http.ResponseWriter, r *http.Request, next http.Handler)) (machine, *servertest.Server, *httptest.Server) {
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+filepath.Join(t.TempDir(), "none"))
	m, home := machine{t, filepath.Join(t.TempDir(), "config")}, servertest.Start(t)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("sent %s %s", r.Method, r.URL)
		}
		gateway(w, r, home.Handler)
	}))
	t.Cleanup(front.Close)
	m.run(true, home.Token, "login", front.URL, "--with-token", "--store", "file")
	return m, home, front
}

func passOn(w http.ResponseWriter, r *http.Request, next http.Handler) { next.ServeHTTP(w, r) }
