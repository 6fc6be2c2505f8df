//go:build unix

package main

import (
	"bufio"
	"fmt"
	"html"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os/exec"
	"os/user"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/testkit/proctest"
)

// These tests use real servers that other people wrote, with the documents that they publish.

func freePort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	proctest.Check(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// startService runs a script that ends by becoming a server, and waits until address answers.
func startService(w *proctest.Workspace, script, address string) {
	server := w.Shell("exec >service.log 2>&1\n" + script)
	proctest.Check(w, server.Start())
	w.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() }) // Wait reports the kill.
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if response, err := http.Get(address); err == nil {
			_ = response.Body.Close()
			return
		}
	}
	w.Fatalf("%s never answered:\n%s", address, w.Read("service.log"))
}

func wantOutput(w *proctest.Workspace, script, want string) {
	w.Helper()
	if got := w.Sh(script); got != want {
		w.Errorf("%s\nprinted %q, want %q", script, got, want)
	}
}

const giteaConfig = `RUN_USER = %s
WORK_PATH = %s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %d
ROOT_URL = http://127.0.0.1:%[3]d/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[attachment]
MAX_SIZE = 200
[oauth2]
JWT_SIGNING_ALGORITHM = ES256
ACCESS_TOKEN_EXPIRATION_TIME = 8
INVALIDATE_REFRESH_TOKENS = true
`

func TestGitea(t *testing.T) {
	proctest.Require(t, "gitea", "git", "cmp", "head")
	t.Parallel()
	account, err := user.Current()
	proctest.Check(t, err)
	w, port := proctest.NewWorkspace(t), freePort(t)
	base := fmt.Sprintf("http://127.0.0.1:%d", port)
	w.Write("gitea/app.ini", fmt.Sprintf(giteaConfig, account.Username, w.Path("gitea"), port))
	w = w.With("BASE="+base, "USER="+account.Username, "GITEA_I_AM_BEING_UNSAFE_RUNNING_AS_ROOT=true")
	startService(w, `gitea -c "$PWD/gitea/app.ini" migrate
		gitea -c "$PWD/gitea/app.ini" admin user create --username tester --password test-password --email tester@example.org --must-change-password=false
		gitea -c "$PWD/gitea/app.ini" admin user generate-access-token --username tester --scopes all --raw | tail -n 1 >token
		exec gitea -c "$PWD/gitea/app.ini" web`, base+"/api/healthz")
	w.Sh(`calternal registry import "$BASE/swagger.v1.json" --profile gitea --server "$BASE"
		calternal login --profile gitea --with-token --store file <token`)
	w = w.With("CALTERNAL_PROFILE=gitea")
	w.Sh(`calternal action repository create-current-user-repo --name shed --auto-init --default-branch main --confirm`)

	// A branch with a slash, and a file in a folder.
	w.Sh(`calternal action repository repo-create-branch tester shed --new-branch-name feat/x --confirm
		calternal action repository repo-create-file tester shed plans/2027/roof.md --branch feat/x --content VGFyIGl0Cg== --confirm`)
	wantOutput(w, `calternal action repository repo-get-branch tester shed feat/x --jq .name`, "feat/x")
	wantOutput(w, `calternal action repository repo-get-raw-file tester shed plans/2027/roof.md --ref feat/x`, "Tar it")
	w.Exits(4, w.Command("action", "repository", "repo-get-branch", "tester", "shed", "feat/y"))

	// A list that is longer than the largest page that the server gives.
	var labels strings.Builder
	for i := range 130 {
		fmt.Fprintf(&labels, `{"action":"issueCreateLabel","input":{"path":{"owner":"tester","repo":"shed"},"body":{"name":"label %d","color":"#00aabb"}}}`+"\n", i)
	}
	w.Write("labels.jsonl", labels.String())
	w.Sh(`calternal action batch labels.jsonl --confirm`)
	const distinct = ` --all --jq '[.[].name] | unique | length'`
	wantOutput(w, `calternal action issue list-labels tester shed`+distinct, "130")
	wantOutput(w, `calternal action issue list-labels tester shed --limit 100`+distinct, "130")
	wantOutput(w, `calternal api GET /repos/tester/shed/labels`+distinct, "130")

	// An asset of 100 MB, up and down.
	w.Sh(`head -c 100000000 /dev/urandom >asset.bin
		release=$(calternal action repository repo-create-release tester shed --tag-name v1 --confirm --jq .id)
		address=$(calternal action repository repo-create-release-attachment tester shed "$release" --attachment asset.bin --confirm --jq .browser_download_url)
		calternal api GET "$address" --output copy.bin
		cmp asset.bin copy.bin`)

	// Its OAuth provider. Tokens expire at once, and each refresh token works only once.
	client := w.Sh(`calternal action user create-oauth2-application --name calternal --redirect-uris http://127.0.0.1/ --confirm --jq .client_id`)
	approveInGitea(w, base, w.Command("login", "--issuer", base, "--client-id", client, "--flow", "code", "--store", "file"))
	first := w.Read("config/credentials.json")
	for deadline, renewals := time.Now().Add(time.Minute), 0; renewals < 2; time.Sleep(200 * time.Millisecond) {
		wantOutput(w, `calternal action user get-current --jq .login`, "tester")
		if saved := w.Read("config/credentials.json"); saved != first {
			first, renewals = saved, renewals+1
		} else if time.Now().After(deadline) {
			t.Fatal("the token was never renewed")
		}
	}
}

// approveInGitea runs login, and does what a person would at the address that it prints.
func approveInGitea(w *proctest.Workspace, base string, login *exec.Cmd) {
	jar, _ := cookiejar.New(nil) // It fails for no options.
	browser := &http.Client{Jar: jar}
	read := func(response *http.Response, err error) string {
		proctest.Check(w, err)
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		proctest.Check(w, err)
		return string(page)
	}
	submit := func(page, action string, form url.Values) {
		for _, field := range regexp.MustCompile(`<input type="hidden" name="([^"]+)" value="([^"]*)"`).FindAllStringSubmatch(page, -1) {
			form.Set(field[1], html.UnescapeString(field[2]))
		}
		read(browser.PostForm(base+action, form)) //nolint:bodyclose // read closes it.
	}
	submit(read(browser.Get(base+"/user/login")), "/user/login", url.Values{"user_name": {"tester"}, "password": {"test-password"}}) //nolint:bodyclose // read closes it.

	stderr, err := login.StderrPipe()
	proctest.Check(w, err)
	proctest.Check(w, login.Start())
	var printed strings.Builder
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		fmt.Fprintln(&printed, lines.Text())
		if address := regexp.MustCompile(`http://\S+code_challenge=\S+`).FindString(lines.Text()); address != "" {
			submit(read(browser.Get(address)), "/login/oauth/grant", url.Values{"granted": {"true"}}) //nolint:bodyclose // read closes it.
		}
	}
	if err := login.Wait(); err != nil {
		w.Fatalf("login ended with %v:\n%s", err, &printed)
	}
}

func TestJupyterServer(t *testing.T) {
	proctest.Require(t, "jupyter-server")
	t.Parallel()
	w, port := proctest.NewWorkspace(t), freePort(t)
	base := fmt.Sprintf("http://127.0.0.1:%d", port)
	w.Write("root/plans/first.txt", "Sand it\n")
	w.Write("root/large.txt", strings.Repeat("a line of text\n", 200_000))
	w = w.With("BASE=" + base)
	startService(w, fmt.Sprintf(`exec jupyter-server --allow-root --ip 127.0.0.1 --port %d --IdentityProvider.token=secret --ServerApp.root_dir=root`, port), base+"/api")

	// It gives its document only to a user, and that declares no way to sign in.
	w.Sh(`CALTERNAL_TOKEN_SERVER=$BASE CALTERNAL_TOKEN=secret calternal registry import "$BASE/api/spec.yaml" --profile jupyter --server "$BASE"`)
	w = w.With("CALTERNAL_PROFILE=jupyter")
	w.Sh(`echo secret | calternal login --with-token --store file
		calternal action contents replace plans/zwei\ Wörter.txt --type file --body-format text --content Paint --confirm`)
	if got := w.Read("root/plans/zwei Wörter.txt"); got != "Paint" {
		t.Errorf("the server saved %q", got)
	}
	wantOutput(w, `calternal action contents get plans --jq '[.content[].name] | sort | join(",")'`, "first.txt,zwei Wörter.txt")
	wantOutput(w, `calternal action contents get large.txt --jq '.content | length'`, "3000000")
	wantOutput(w, `calternal api GET "$BASE/files/large.txt" --output copy.txt && cmp copy.txt root/large.txt && echo same`, "same")
	w.Exits(2, w.Command("action", "contents", "delete", "plans/first.txt"))
	w.Sh(`calternal action contents delete plans/first.txt --confirm`)
	w.Exits(4, w.Command("action", "contents", "get", "plans/first.txt"))
}
