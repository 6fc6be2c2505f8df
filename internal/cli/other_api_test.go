package cli_test

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/cli"
)

const otherDocument = `openapi: 3.0.3
servers: [{url: /v1}]
paths:
  /blob: {get: {operationId: blob, responses: {200: {content: {application/octet-stream: {}}}}}}
  /logs: {get: {operationId: logs, responses: {200: {content: {text/plain: {}}}}}}
  /branches/{name}:
    get: {operationId: branch, responses: {200: {content: {application/json: {}}}}}
  /items:
    get:
      operationId: items
      parameters: [{name: all, in: query, schema: {type: boolean}}, {name: offset, in: query, schema: {type: integer}}]
      responses: {200: {content: {application/json: {}}}}
    post:
      operationId: chat
      responses: {200: {content: {application/json: {}, text/event-stream: {}}}}
    put:
      operationId: upload
      requestBody: {content: {application/octet-stream: {}}}
      responses: {200: {content: {application/json: {}}}}
    patch:
      operationId: patch
      requestBody: {content: {application/json-patch+json: {schema: {type: array}}, application/merge-patch+json: {schema: {type: object}}}}
      responses: {200: {content: {application/json: {}}}}
`

// otherAPI is another server, with its imported registry.
type otherAPI struct {
	machine
	flags []string
}

func newOtherAPI(t *testing.T, handler http.HandlerFunc) otherAPI {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	m, file := machine{t, t.TempDir()}, filepath.Join(t.TempDir(), "api.json")
	m.run(true, otherDocument, "registry", "import", "-", "--output", file)
	return otherAPI{m, []string{"--registry", file, "--server", server.URL}}
}

// expect runs a line, and requires its exit code.
func (s otherAPI) expect(code int, stdin, line string) (stdout, stderr string) {
	s.t.Helper()
	var out, errs bytes.Buffer
	if got := cli.Run(s.t.Context(), s.env(strings.NewReader(stdin), &out, &errs), s.args(line)); got != code {
		s.t.Fatalf("%s exits %d, not %d:\n%.300s\n%s", line, got, code, &out, &errs)
	}
	return out.String(), errs.String()
}

func (s otherAPI) args(line string) []string { return append(strings.Fields(line), s.flags...) }

func TestRequestsToAnotherService(t *testing.T) {
	s := newOtherAPI(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); r.ParseMultipartForm(1<<20) == nil {
			body = fmt.Append(nil, r.MultipartForm.Value, r.MultipartForm.File["f"][0].Filename, r.MultipartForm.File["f"][0].Size)
		} else if len(body) > 100 {
			body = fmt.Append(nil, len(body), "of", r.ContentLength)
		}
		media, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
		w.Header().Set("Set-Cookie", "session=s3cret")
		fmt.Fprintf(w, "%s %s %s %s", r.Method, r.RequestURI, media, body)
	})
	large := strings.Repeat("x", 3<<20)
	for _, c := range []struct {
		code              int
		stdin, line, want string
	}{
		{0, "", "action run branch --input {\"path\":{\"name\":\"feat/x\"}}", "GET /v1/branches/feat%2Fx "},
		{2, "", "action run branch --input {\"path\":{\"name\":\"a/../b\"}}", "'calternal api GET /branches/{name}'"},
		{0, "", `action run patch --confirm --input {"body":[]}`, "application/json-patch+json []"},
		{0, "", `action run patch --confirm --input {"body":{"a":1}} --header Content-Type:application/merge-patch+json`, `application/merge-patch+json {"a":1}`},
		{0, "", `action run patch --dry-run --input {"body":"a:b","headers":{"content-type":"application/yaml"}}`, "application/yaml\n\na:b\n"},
		{0, large, "action run upload --confirm --field-file body=-", "3145728of3145728"},
		{0, "", "action run items --all --dry-run", "write --query-all"},

		{0, "", "api get things/é?a=b|c --query q=x&y", "GET /v1/things/%C3%A9?a=b%7Cc&q=x%26y "},
		{0, "", "api GET /v1/things --include", "Set-Cookie: [redacted]\n\nGET /v1/things "},
		{0, "", "api GET " + s.flags[3] + "/health", "GET /health "},
		{2, "", "api GET https://other.invalid/v1/things", "not under the server"},
		{2, "", "api GET /a/%2E%2E/b", `".."`},
		{2, "", "api DELETE /things", "needs --confirm"},
		{2, "", "api GET /things --field a=1", "--query"},
		{2, "", "api /things GET", "not a method"},
		{2, "", "api POST /things --all --confirm", "--all does not apply"},
		{0, "pw\n", "api POST /things --confirm --field a=1 --field b:=1.50 --field c[]=x --field-file p=-", `application/json {"a":"1","b":1.50,"c":["x"],"p":"pw\n"}`},
		{0, "pw", "api POST /things --confirm --dry-run --json --field-file p=-", `"body":{"p":"[redacted]"}`},
		{0, "pw", "api POST /things --dry-run --json --field-file p[]=-", `"body":{"p":"[redacted]"}`},
		{0, "", "api POST /things --confirm --field u[n]=x --field u[m][k][]:=1", `{"u":{"n":"x","m":{"k":[1]}}}`},
		{0, "pw", "api POST /things --dry-run --json --field-file u[p]=-", `"body":{"u":"[redacted]"}`},
		{2, "", "api POST /things --confirm --field u=1 --field u[n]=x", "no place"},
		{2, "", "api POST /things --confirm --field u[][n]=x", "no place"},
		{0, "", "api POST /things --confirm --field a=1 --field a[]=2", `{"a":["1","2"]}`},
		{0, "", "api POST /things --confirm --field a=1 --field a=2 --header Content-Type:application/x-www-form-urlencoded", "a=1&a=2"},
		{0, large, "api POST /things --confirm --multipart --field a=1 --field-file f=-;filename=x.bin", "map[a:[1]]x.bin3145728"},
		{0, `["` + large + `"]`, "api PUT /things --confirm --field-file body=-", "application/json 3145732of3145732"},
		{0, "", `api PUT /things --confirm --body {"a":1}`, `application/json {"a":1}`},
		{2, "", `api PUT /things --confirm --body x --field a=1`, "both whole and in fields"},
	} {
		if stdout, stderr := s.expect(c.code, c.stdin, c.line); !strings.Contains(stdout+stderr, c.want) {
			t.Errorf("%s printed %.300q and %q, without %q", c.line, stdout, stderr, c.want)
		}
	}
}

func TestRawRequestPagesByItsRoutesAction(t *testing.T) {
	s := newOtherAPI(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, cmp.Or(map[string]string{"": "[1, 2]", "offset=2": "[3]"}[r.URL.RawQuery], "[]"))
	})
	for line, want := range map[string]string{"": "[1, 2]", "--all": "[1, 2,3]", "--max-items 1 --json": "[1]\n"} {
		if got, _ := s.expect(0, "", "api GET /items "+line); got != want {
			t.Errorf("%q printed %q", line, got)
		}
	}
}

func TestLargeJSONReachesAPipeOrAFileWhole(t *testing.T) {
	document := `["` + strings.Repeat("x", 5<<20) + `"]`
	s := newOtherAPI(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, document)
	})
	for _, line := range []string{"action run items --json", "action run items --output -", "api GET /items", "api GET /items --jq ."} {
		if got, _ := s.expect(0, "", line); strings.TrimSpace(got) != document {
			t.Errorf("%s printed %d bytes", line, len(got))
		}
	}
}

// The server sends the second record only once the first has been printed.
func TestRecordsArePrintedAsTheyArrive(t *testing.T) {
	for _, c := range []struct{ line, media, first, second, want string }{
		{"action run items", "application/x-ndjson", "{\"n\": 1}\n", "{\"n\": 2}\n", "{\"n\": 1}\n{\"n\": 2}\n"},
		{"action run items --jq .n", "application/jsonl", "{\"n\":1}\n", "{\"n\":2}", "1\n2\n"},
		{"action run items --jq .n", "application/json", "{\"n\":1}\n", "{\"n\":2}\n", "1\n2\n"},
		{"action run items --format csv", "application/json", "{\"n\":1}\n", "{\"n\":2}\n", "n\n1\n2\n"},
		{"action run chat --confirm", "text/event-stream", "data: a\n\n", "data: b\n\n", "data: a\n\ndata: b\n\n"},
		{"action run chat --confirm --jq [$event,.n]", "text/event-stream", ":\n\nevent: e\ndata: {\"n\":1}\n\n", "data: [DONE]\n\n", "[\"e\",1]\n"},
		{"action run logs", "text/plain", "a\n", "b", "a\nb"},
		{"action run logs --json", "text/plain", "a\r\n", "{\"n\":2}\n", "\"a\"\n{\"n\":2}\n"},
		{"api GET /pods?watch=1 --jq .n", "application/json", "{\"n\":1}\n", "{\"n\":2}\n", "1\n2\n"},
	} {
		printed := make(chan struct{})
		s := newOtherAPI(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", c.media)
			fmt.Fprint(w, c.first)
			_ = http.NewResponseController(w).Flush()
			select {
			case <-printed:
				fmt.Fprint(w, c.second)
			case <-r.Context().Done():
			}
		})
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		reader, writer := io.Pipe()
		go func() {
			if code := cli.Run(ctx, s.env(nil, writer, writer), s.args(c.line)); code != 0 {
				fmt.Fprint(writer, "exit ", code)
			}
			_ = writer.Close()
		}()
		lines := bufio.NewReader(reader)
		first, _ := lines.ReadString('\n')
		close(printed)
		rest, _ := io.ReadAll(lines)
		if cancel(); first+string(rest) != c.want {
			t.Errorf("%s of %s printed %q", c.line, c.media, first+string(rest))
		}
	}
}

// flakyFile serves a file, and cuts each reply short while it has cuts left.
type flakyFile struct {
	mu      sync.Mutex
	content []byte
	etag    string
	cuts    int
	// afterCut changes the server. ignores is a request header that it drops.
	afterCut func(*flakyFile)
	ignores  string
	// bareParts leaves the ETag out of a 206.
	bareParts bool
	gone      bool
	ranges    []string
}

const cutAt = 300_000

func (f *flakyFile) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.gone {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	f.ranges = append(f.ranges, r.Header.Get("Range"))
	r.Header.Del(f.ignores)
	whole := httptest.NewRecorder()
	if f.etag != "" {
		whole.Header().Set("ETag", f.etag)
	}
	http.ServeContent(whole, r, "", time.Time{}, bytes.NewReader(f.content))
	for name, values := range whole.Header() {
		w.Header()[name] = values
	}
	if f.bareParts && whole.Code == http.StatusPartialContent {
		w.Header().Del("ETag")
	}
	w.WriteHeader(whole.Code)
	if f.cuts--; f.cuts < 0 {
		_, _ = whole.Body.WriteTo(w)
		return
	}
	_, _ = w.Write(whole.Body.Next(cutAt))
	_ = http.NewResponseController(w).Flush()
	if f.afterCut != nil {
		f.afterCut(f)
	}
	panic(http.ErrAbortHandler)
}

func (f *flakyFile) change(do func(*flakyFile)) (content string, ranges []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do(f)
	return string(f.content), f.ranges
}

func noise(seed byte) []byte {
	data := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func replace(f *flakyFile) { f.content, f.etag = noise(2), `"2"` }

func TestOutputGoesOnAfterACutAndNeverJoinsVersions(t *testing.T) {
	for name, c := range map[string]struct {
		file           *flakyFile
		toFile, toPipe int
	}{
		"ranges":               {&flakyFile{etag: `"1"`, cuts: 2}, 0, 0},
		"no ranges":            {&flakyFile{etag: `"1"`, cuts: 1, ignores: "Range"}, 0, 0},
		"a changed source":     {&flakyFile{etag: `"1"`, cuts: 1, afterCut: replace}, 0, 5},
		"If-Range is ignored":  {&flakyFile{etag: `"1"`, cuts: 1, afterCut: replace, ignores: "If-Range"}, 0, 5},
		"a source that shrank": {&flakyFile{etag: `"1"`, cuts: 1, afterCut: func(f *flakyFile) { f.content, f.etag = []byte("a"), `"2"` }, ignores: "If-Range"}, 0, 5},
		"a part with no ETag":  {&flakyFile{etag: `"1"`, cuts: 1, afterCut: replace, ignores: "If-Range", bareParts: true}, 0, 5},
		"a weak ETag":          {&flakyFile{etag: `W/"1"`, cuts: 1}, 6, 6},
		"no version":           {&flakyFile{cuts: 1}, 6, 6},
	} {
		t.Run(name, func(t *testing.T) {
			s, dir, etag, cuts := newOtherAPI(t, c.file.ServeHTTP), t.TempDir(), c.file.etag, c.file.cuts
			reset := func(f *flakyFile) { f.content, f.etag, f.cuts = noise(1), etag, cuts }
			c.file.change(reset)
			s.expect(c.toFile, "", "action run blob --output "+filepath.Join(dir, "f"))
			want, _ := c.file.change(func(*flakyFile) {})
			got, _ := os.ReadFile(filepath.Join(dir, "f"))
			left, _ := os.ReadDir(dir)
			if c.toFile == 0 && (string(got) != want || len(left) != 1) || c.toFile != 0 && len(left) != 0 {
				t.Errorf("saved %d bytes, and left %v", len(got), left)
			}
			first, _ := c.file.change(reset)
			if piped, _ := s.expect(c.toPipe, "", "action run blob"); !strings.HasPrefix(first, piped) || c.toPipe == 0 && piped != first {
				t.Errorf("piped %d bytes that are not the first version's", len(piped))
			}
		})
	}
}

func TestOutputResumesInALaterRun(t *testing.T) {
	for _, changes := range []bool{false, true} {
		file := &flakyFile{content: noise(1), etag: `"1"`, cuts: 1, afterCut: func(f *flakyFile) { f.gone = true }}
		s, path := newOtherAPI(t, file.ServeHTTP), filepath.Join(t.TempDir(), "f")
		s.expect(4, "", "action run blob --output "+path)
		if _, err := os.Stat(path); err == nil {
			t.Fatal("a part has the file's name")
		}
		file.change(func(f *flakyFile) {
			if f.gone = false; changes {
				replace(f)
			}
		})
		s.expect(0, "", "action run blob --output "+path)
		want, ranges := file.change(func(*flakyFile) {})
		if got, _ := os.ReadFile(path); string(got) != want || (ranges[len(ranges)-1] == "") != changes {
			t.Errorf("changed: %t; asked for %q, and saved %d bytes", changes, ranges, len(got))
		}
	}
}
