package cli_test

import (
	"bytes"
	"crypto/tls"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/cli"
)

// doctor requires, for each "CHECK STATUS TEXT", that verdict with TEXT in the
// finding. No other check may fail, and the exit code must agree.
func (m machine) doctor(args []string, wants ...string) {
	m.t.Helper()
	var out, diagnostics bytes.Buffer
	code := cli.Run(m.t.Context(), m.env(nil, &out, &diagnostics), append([]string{"doctor", "--json"}, args...))
	checks, failures := gjson.Get(out.String(), "checks"), 0
	for _, want := range wants {
		words := strings.SplitN(want+" ", " ", 3)
		finding := checks.Get(`#(check=="` + words[0] + `")`)
		if finding.Get("status").Str != words[1] || !strings.Contains(finding.Raw, strings.TrimSpace(words[2])) {
			m.t.Errorf("want %s, got %s", want, finding.Raw)
		}
		if words[1] == "failed" {
			failures++
		}
	}
	failed := checks.Get(`#(status=="failed")#`).Array()
	if len(failed) != failures || code != min(failures, 1) || gjson.Get(out.String(), "ok").Bool() != (code == 0) {
		m.t.Errorf("exit %d, with %v\n%s", code, failed, &diagnostics)
	}
	for _, finding := range failed {
		if finding.Get("fix").Str == "" {
			m.t.Errorf("no fix in %s", finding.Raw)
		}
	}
}

func TestDoctorOnAServer(t *testing.T) {
	m, home, front := signedIn(t, passOn)
	m.doctor(nil, "configuration ok", "registry ok", "keyring skipped", "reachability ok", "credential ok owner", "clock ok", "contract ok")
	if out := m.run(true, "", "doctor", "--verbose"); strings.Contains(out, home.Token) || !strings.Contains(out, "ok       contract") {
		t.Errorf("it printed:\n%s", out)
	}
	m.doctor([]string{"--server", home.URL}, "credential failed calternal login", "contract skipped")
	m.doctor([]string{"--server", home.URL + "/wrong"}, "reachability failed prefix", "credential skipped")
	m.doctor([]string{"--registry", "missing.json"}, "registry failed missing.json", "reachability ok", "contract skipped")
	m.doctor([]string{"--registry", "../../testdata/sample/actions.json"}, "reachability ok", "credential skipped", "contract skipped")
	home.Advance(time.Hour)
	m.doctor(nil, "clock failed 1h0m0s behind")
	front.Close()
	m.doctor(nil, "reachability failed", "tls skipped", "credential skipped", "clock skipped")
}

func TestDoctorOnFiles(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file modes")
	}
	m, home, _ := signedIn(t, passOn)
	local, missing := []string{"--local", home.Dir}, filepath.Join(t.TempDir(), "new")
	m.doctor(local, "permissions ok", "folder ok", "reachability skipped")
	m.doctor([]string{"--local", missing}, "folder failed no data folder")
	if _, err := os.Stat(missing); err == nil {
		t.Error("it made a data folder")
	}
	m.must(os.Chmod(home.Dir, 0o755))
	m.must(os.Chmod(filepath.Join(m.configDir, "credentials.json"), 0o640))
	for range 2 { // The first run must not have mended them.
		m.doctor(local, "folder failed chmod", "permissions failed credentials.json")
	}
	m.must(os.WriteFile(filepath.Join(m.configDir, "config.json"), []byte("{\n,"), 0o600))
	m.doctor(nil, "configuration failed line 2", "permissions failed", "folder skipped", "reachability skipped")
}

func TestDoctorGivesUpOnSilence(t *testing.T) {
	m, _, _ := signedIn(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/account") {
			next.ServeHTTP(w, r)
		} else {
			<-r.Context().Done()
		}
	})
	m.doctor([]string{"--timeout", "50ms"}, "reachability failed did not answer", "contract skipped")
}

func TestDoctorOnTLS(t *testing.T) {
	m, home, _ := signedIn(t, passOn)
	t.Chdir(t.TempDir())
	front := httptest.NewUnstartedServer(home.Handler)
	front.Config.ErrorLog = log.New(io.Discard, "", 0)
	front.TLS = &tls.Config{Certificates: []tls.Certificate{m.certify("gateway")}}
	front.StartTLS()
	defer front.Close()
	m.doctor([]string{"--server", front.URL}, "reachability ok", "tls failed --ca-file", "credential skipped")
	m.doctor([]string{"--server", strings.Replace(front.URL, "127.0.0.1", "localhost", 1), "--ca-file", "gateway.pem"}, "tls failed another name")
	m.doctor([]string{"--server", strings.Replace(home.URL, "http:", "https:", 1)}, "tls failed does not speak TLS")
	m.run(true, home.Token, "login", front.URL, "--with-token", "--store", "file", "--ca-file", "gateway.pem")
	m.doctor([]string{"--server", front.URL}, "tls warning expires soon", "contract ok")
}

func TestDoctorFindsDriftAndImportFixesIt(t *testing.T) {
	m, _, _ := signedIn(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		maps.Copy(w.Header(), reply.Header())
		w.Header().Del("Content-Length")
		w.WriteHeader(reply.Code)
		_, _ = strings.NewReplacer(`"retitle_note"`, `"rename_note"`, `"registry_sha256":"`, `"colour":"teal","registry_sha256":"0`).
			WriteString(w, reply.Body.String())
	})
	m.doctor(nil, "contract failed registry import")
	out := m.run(false, "", "doctor")
	for _, want := range []string{"differs in 2 ", "retitle_note: the server lacks it", "rename_note: only the server has it"} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in:\n%s", want, out)
		}
	}
	imported := filepath.Join(t.TempDir(), "actions.json")
	m.run(true, "", "registry", "import", "--output", imported)
	m.doctor([]string{"--registry", imported}, "credential ok", "contract ok")
}
