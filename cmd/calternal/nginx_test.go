//go:build unix

package main

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

// A proxy_pass with a URI part makes nginx decode and normalise the path, so
// %2F arrives as a slash. Below /no-ranges/, it also drops the Range header.
const nginxConfig = `
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
	access_log off;
	client_body_temp_path body;
	proxy_temp_path proxy;
	fastcgi_temp_path fastcgi;
	uwsgi_temp_path uwsgi;
	scgi_temp_path scgi;
	client_max_body_size 1m;
	server {
		listen %s %s
		location /home/ { proxy_pass %[3]s/; }
		location /no-ranges/ { proxy_pass %[3]s/; proxy_set_header Range ""; }
	}
}`

// nginxTLS ends the listen directive. It streams requests over HTTP/1.1, where
// the default is to buffer them for HTTP/1.0, and spoils every Location as a
// server that knows of neither the TLS nor the prefix would.
const nginxTLS = `ssl http2;
	ssl_certificate cert.pem;
	ssl_certificate_key key.pem;
	proxy_http_version 1.1;
	proxy_request_buffering off;
	proxy_redirect ~(uploads/.*)$ http://127.0.0.1:$server_port/api/v1/$1;`

// An nginxTrial is a trial whose clients reach the server only through nginx.
type nginxTrial struct {
	*trial
	server *servertest.Server
	guest  *http.Client // trusts nginx, and has no token
}

func TestBehindNginx(t *testing.T) {
	if _, err := exec.LookPath("nginx"); err != nil {
		t.Skip("nginx is not installed")
	}
	for name, test := range map[string]func(*nginxTrial){
		"files and packs pass the body limit":     (*nginxTrial).bodyLimit,
		"odd names survive":                       (*nginxTrial).oddNames,
		"an upload resumes":                       (*nginxTrial).resumedUpload,
		"a changed or expired upload starts anew": (*nginxTrial).staleUpload,
		"a slow transfer outlasts the timeout":    (*nginxTrial).slowTransfer,
		"a download is never spliced wrongly":     (*nginxTrial).splicedDownload,
		"a cut ZIP leaves the old one":            (*nginxTrial).cutZip,
		"a batch lists what failed":               (*nginxTrial).partialBatch,
		"watch is not buffered":                   (*nginxTrial).watch,
		"a link keeps the prefix":                 (*nginxTrial).share,
	} {
		for _, scheme := range []string{"http", "https"} {
			t.Run(name+"/"+scheme, func(t *testing.T) {
				t.Parallel()
				test(startNginx(t, scheme))
			})
		}
	}
}

func startNginx(t *testing.T, scheme string) *nginxTrial {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	defer listener.Close() // Until nginx starts, it keeps the port from other tests.

	server, dir, options := servertest.Start(t), t.TempDir(), ";"
	n := &nginxTrial{newTrial(t, server.URL, server.Token, listener.Addr().String()), server, http.DefaultClient}
	n.url = scheme + strings.TrimPrefix(n.url, "http") + "/home"
	if scheme == "https" {
		options, n.guest = nginxTLS, writeCertificate(t, dir)
		n.flags = []string{"--ca-file", filepath.Join(dir, "cert.pem")}
	}
	config := fmt.Appendf(nil, nginxConfig, listener.Addr(), options, server.URL)
	check(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), config, 0o600))

	cmd := exec.CommandContext(t.Context(), "nginx", "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	cmd.Stderr = t.Output()
	check(t, listener.Close())
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // It reports the kill at the end of the test.
	// It writes this file once it is listening.
	for waiting := patience(t); ; time.Sleep(5 * time.Millisecond) {
		if _, err := os.Stat(filepath.Join(dir, "nginx.pid")); err == nil {
			return n
		}
		check(t, waiting.Err())
	}
}

// writeCertificate saves httptest's loopback certificate, and returns a client that trusts it.
func writeCertificate(t *testing.T, dir string) *http.Client {
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	check(t, err)
	for name, block := range map[string]*pem.Block{
		"cert.pem": {Type: "CERTIFICATE", Bytes: lender.Certificate().Raw},
		"key.pem":  {Type: "PRIVATE KEY", Bytes: key},
	} {
		check(t, os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(block), 0o600))
	}
	return lender.Client()
}
