package cli_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/cli"
	"github.com/calternal/calternal/internal/testkit/devicetest"
	"github.com/calternal/calternal/internal/testkit/proctest"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

// loginOutput is the output of a login, read by a user who acts on its code.
type loginOutput struct {
	text   bytes.Buffer
	onCode func(code string)
}

func (s *loginOutput) Write(line []byte) (int, error) {
	if _, code, ok := strings.Cut(string(line), "one-time code: "); ok {
		s.onCode(strings.TrimSpace(code))
	}
	return s.text.Write(line)
}

// loginFixture is a server, its owner's browser, and a machine to sign in.
type loginFixture struct {
	machine
	server    *servertest.Server
	browser   devicetest.Browser
	variables map[string]string
}

func newLoginFixture(t *testing.T) loginFixture {
	s := servertest.Start(t)
	return loginFixture{machine{t, t.TempDir()}, s, devicetest.SignIn(t, s, s.Client, time.Now()), map[string]string{}}
}

func (h loginFixture) approve(code string) {
	h.browser.Decide(code, "approve").Want(http.StatusNoContent)
}

// login requires an exit status, and returns all that was printed.
func (h loginFixture) login(ctx context.Context, exit int, onCode func(string), args ...string) string {
	h.t.Helper()
	out := &loginOutput{onCode: onCode}
	env := h.env(nil, out, out)
	h.variables["CALTERNAL_CONFIG_DIR"], env.Getenv = h.configDir, func(name string) string { return h.variables[name] }
	if code := cli.Run(ctx, env, append([]string{"login", "--store", "file"}, args...)); code != exit {
		h.t.Fatalf("login %q exits %d, want %d:\n%s", args, code, exit, &out.text)
	}
	return out.text.String()
}

func (h loginFixture) shows(text string, wants ...string) {
	h.t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			h.t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

// installations requires the scopes of each Installation that user has.
func installations(user servertest.Client, scopes string) {
	user.Get("/api/v1/account/credentials").Has(`items.#(kind=="installation")#.scopes`, scopes)
}

func TestLoginRenewalAndLogout(t *testing.T) {
	t.Parallel()
	h := newLoginFixture(t)
	const all = `[["account","admin","data"]]`
	out := h.login(t.Context(), 0, h.approve, h.server.URL, "--scope", "data,account", "--scope", "admin", "--profile", "home", "--verbose")
	h.shows(out, h.server.URL+"/device?code=", "credential.kind: installation")
	if strings.Contains(out, "ari_") {
		t.Errorf("the token is shown:\n%s", out)
	}
	installations(h.server.Client, all)

	h.server.Advance(6 * time.Minute)
	mint := []string{"token", "create", "--name", "script"}
	h.shows(h.run(false, "", mint...), "'calternal login --fresh'")
	h.run(true, h.server.Token, "login", h.server.URL, "--with-token", "--store", "file", "--profile", "other")
	mint = append(mint, "--profile", "home")
	h.shows(h.run(false, "", mint...), "--fresh --profile home'")

	later, member := time.Now().Add(6*time.Minute), h.server.Member("member")
	h.browser = devicetest.SignIn(t, h.server, member, later)
	h.shows(h.login(t.Context(), 3, h.approve, "--fresh", "--profile", "home"), "but member approved")
	installations(member, "[]")

	h.browser = devicetest.SignIn(t, h.server, h.server.Client, later)
	h.login(t.Context(), 0, h.approve, "--fresh", "--profile", "home")
	installations(h.server.Client, all)
	h.run(true, "", mint...)
	h.shows(h.run(true, "", "status"), "profile: other")

	h.shows(h.run(true, "", "logout"), "revoked: false")
	h.shows(h.run(true, "", "logout", "--profile", "home"), "revoked: true")
	installations(h.server.Client, "[]")
}

func TestALoginThatFailsSavesNothing(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]int{"denied": 3, "expired": 3, "interrupted": 130, "not server": 2} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newLoginFixture(t)
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			out := h.login(ctx, want, func(code string) {
				switch name {
				case "denied":
					h.browser.Decide(code, "deny")
				case "expired":
					h.server.Advance(time.Hour)
				case "interrupted":
					interrupt()
				default: // Another command takes the profile's name.
					h.run(true, "", "profile", "add", "home", "--local", h.server.Dir)
					h.approve(code)
				}
			}, h.server.URL, "--profile", "home")
			h.shows(out, strings.Replace(name, "server", h.server.URL, 1))
			installations(h.server.Client, "[]")
			h.run(false, "", "status", "--server", h.server.URL)
		})
	}
}

func TestLoginAsksForNoApprovalThatItCouldNotUse(t *testing.T) {
	h := newLoginFixture(t)
	never := func(string) { t.Fatal("a code was shown") }
	// The file of headers is absent, so nothing could be sent even without the rule.
	h.shows(h.login(t.Context(), 2, never, "http://home.invalid", "--header", "@absent"), "--allow-http")
	h.must(os.WriteFile(filepath.Join(h.configDir, "credentials.json"), []byte(`{"version": 2}`), 0o600))
	out := &loginOutput{onCode: never}
	if cli.Run(t.Context(), h.env(nil, out, out), []string{"login", h.server.URL, "--store", "file"}) == 0 {
		t.Error("an unusable store was accepted")
	}
	h.shows(out.text.String(), "credentials.json")
}

func TestLoginSurvivesABriefOutageBehindAGateway(t *testing.T) {
	t.Parallel()
	h := newLoginFixture(t)
	files := t.TempDir()
	clients := x509.NewCertPool()
	clients.AddCert(h.certify(filepath.Join(files, "c")).Leaf)
	var polls atomic.Int32
	var code atomic.Value
	gateway := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch poll := strings.HasSuffix(r.URL.Path, "/token"); {
		case r.Header.Get("X-Gate") != "hush" || poll && r.Header.Get("Authorization") != "":
			http.Error(w, "closed", http.StatusForbidden)
			return
		case poll && polls.Add(1) == 2:
			h.browser.Decide(code.Load().(string), "approve")
			panic(http.ErrAbortHandler)
		case strings.HasSuffix(r.URL.Path, "/sign-out"):
			http.Error(w, "away", http.StatusBadGateway)
			return
		}
		http.StripPrefix("/home", h.server.Handler).ServeHTTP(w, r)
	}))
	gateway.TLS = &tls.Config{Certificates: []tls.Certificate{h.certify(filepath.Join(files, "g"))}, ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert}
	gateway.StartTLS()
	defer gateway.Close()

	out := h.login(t.Context(), 0, func(shown string) { code.Store(shown) }, gateway.URL+"/home", "--header", "X-Gate: hush",
		"--ca-file", filepath.Join(files, "g.pem"), "--client-cert", filepath.Join(files, "c.pem"), "--client-key", filepath.Join(files, "c.key"))
	h.shows(out, "still trying")
	if polls.Load() != 3 {
		t.Errorf("%d polls, want one pending, one lost and one granted", polls.Load())
	}
	h.shows(h.run(true, "", "logout"), "could not revoke", "token_removed: true", "revoked: false")
	installations(h.server.Client, `[["account","data"]]`)
}

func TestLoginOpensTheBrowser(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the browser is a shell script")
	}
	proctest.Require(t, "mv")
	h := newLoginFixture(t)
	browser := filepath.Join(t.TempDir(), "my browser")
	h.must(os.WriteFile(browser, []byte("#!/bin/sh\necho \"$@\" > \"$0.new\" && mv \"$0.new\" \"$0.page\"\n"), 0o700))
	h.variables["BROWSER"] = browser
	h.browser = devicetest.SignIn(t, h.server, h.server.Member("member"), time.Now())
	var shown string
	out := h.login(t.Context(), 0, func(code string) { shown = code; h.approve(code) }, h.server.URL, "--scope", "data,admin")
	if h.shows(out, "without the admin scope"); strings.Contains(out, "could not open") {
		t.Fatal(out)
	}
	page, err := os.ReadFile(browser + ".page")
	for ; err != nil; page, err = os.ReadFile(browser + ".page") {
		time.Sleep(time.Millisecond)
	}
	h.shows(string(page), h.server.URL+"/device?code="+shown+"\n")
}
