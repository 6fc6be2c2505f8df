package cli_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/cli"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

func TestLoginSavesGatewaySettingsForThatServerOnly(t *testing.T) {
	m, home := machine{t, t.TempDir()}, servertest.Start(t)
	t.Chdir(t.TempDir())
	clients := x509.NewCertPool()
	clients.AddCert(m.certify("client").Leaf)
	gateway := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Gate") != "hush, hush" || r.Header.Get("X-Team") != "garden" {
			http.Error(w, "closed", http.StatusForbidden)
			return
		}
		http.StripPrefix("/home", home.Handler).ServeHTTP(w, r)
	}))
	gateway.Config.ErrorLog = log.New(io.Discard, "", 0)
	gateway.TLS = &tls.Config{Certificates: []tls.Certificate{m.certify("gateway")}, ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert}
	gateway.StartTLS()
	defer gateway.Close()
	m.must(os.WriteFile("headers.txt", []byte("\ufeff# for the gateway\r\nX-Team: garden\r\n"), 0o600))

	login := []string{"login", gateway.URL + "/home/", "--with-token", "--store", "file"}
	for _, missing := range [][]string{
		{"--ca-file", "gateway.pem"},
		{"--client-cert", "client.pem", "--client-key", "client.key"},
		{"--header", "X-Gate: hush, hush", "--header", "@headers.txt"},
	} {
		m.run(false, home.Token, login...)
		login = append(login, missing...)
	}
	m.run(true, home.Token, login...)

	t.Chdir(t.TempDir())
	m.run(true, "", "action", "notes", "create", "--title", "Plan", "--confirm")
	if trace := m.run(true, "", "status", "--server", gateway.URL+"/home", "--header", "X-Trace: 1", "--verbose"); strings.Contains(trace, "hush") || strings.Contains(trace, home.Token) {
		t.Errorf("a secret is shown:\n%s", trace)
	}
	m.run(false, "", "status", "--header", "x-gate: other")
	if out := m.run(false, "", "action", "notes", "list", "--server", gateway.URL+"/other"); !strings.Contains(out, "--ca-file") {
		t.Errorf("another server got the profile's authority:\n%s", out)
	}

	var leaked http.Header
	stranger := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		leaked = r.Header
		w.WriteHeader(http.StatusUnauthorized)
	}))
	m.run(false, "", "action", "notes", "list", "--server", stranger.URL+"/home")
	stranger.Close()
	if leaked == nil || leaked.Get("Authorization")+leaked.Get("X-Gate")+leaked.Get("X-Team") != "" {
		t.Errorf("another server got %v", leaked)
	}
}

func TestServeSpeaksTLS(t *testing.T) {
	m := machine{t, t.TempDir()}
	t.Chdir(t.TempDir())
	m.certify("server")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	stdout, pipe := io.Pipe()
	exit := make(chan int, 1)
	go func() {
		exit <- cli.Run(ctx, m.env(nil, pipe, io.Discard), []string{"serve", "data", "--listen", "0", "--tls-cert", "server.pem", "--tls-key", "server.key"})
		_ = pipe.Close()
	}()
	line, err := bufio.NewReader(stdout).ReadString('\n')
	m.must(err)
	host, ok := strings.CutPrefix(strings.TrimSpace(line), "listening on https://")
	if !ok {
		t.Fatalf("first line = %q", line)
	}
	token := m.run(true, "", "--local", "data", "token", "create", "--name", "cli")
	m.run(true, token, "login", "https://"+host, "--with-token", "--store", "file", "--ca-file", "server.pem")
	m.run(true, "", "action", "notes", "list")
	stop()
	if code := <-exit; code != 0 {
		t.Errorf("serve exits %d", code)
	}
}
