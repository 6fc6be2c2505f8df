package files_test

import (
	"archive/tar"
	"encoding/base64"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

// storeFile uploads a file, replacing the revision etag if one is given, and returns its stat.
func storeFile(c servertest.Client, path, content, etag string) servertest.Reply {
	metadata := "path " + base64.StdEncoding.EncodeToString([]byte(path))
	if etag != "" {
		metadata += ",if_match " + base64.StdEncoding.EncodeToString([]byte(etag))
	}
	c.Do(http.MethodPost, "/api/v1/uploads", content, "Tus-Resumable", "1.0.0", "Upload-Length", strconv.Itoa(len(content)),
		"Upload-Metadata", metadata, "Content-Type", "application/offset+octet-stream").Want(http.StatusCreated)
	return c.Get("/api/v1/files/stat/" + url.PathEscape(path))
}

func contentOf(path string) string { return "/api/v1/files/content/" + url.PathEscape(path) }

func TestRangesAndConditions(t *testing.T) {
	s := servertest.Start(t)
	for name, content := range map[string]string{"inline": "0123456789", "blob": strings.Repeat("0123456789", 70_000)} {
		etag, uri := storeFile(s.Client, name, content, "").Text("etag"), contentOf(name)
		whole := s.Get(uri)
		for _, c := range []struct {
			headers []string
			status  int
			body    string
		}{
			{nil, 200, content},
			{[]string{"Range", "bytes=2-4"}, 206, "234"},
			{[]string{"Range", "bytes=-2"}, 206, "89"},
			{[]string{"Range", "bytes=3-", "If-Range", etag}, 206, content[3:]},
			{[]string{"Range", "bytes=3-", "If-Range", `"0-old"`}, 200, content},
			{[]string{"Range", "bytes=3-", "If-Range", whole.Header.Get("Last-Modified")}, 200, content},
			{[]string{"If-Modified-Since", whole.Header.Get("Last-Modified")}, 200, content},
			{[]string{"If-None-Match", etag}, 304, ""},
		} {
			got := s.Do(http.MethodGet, uri, nil, c.headers...).Want(c.status)
			if got.Body != c.body || got.Header.Get("ETag") != etag || got.Header.Get("Repr-Digest") != whole.Header.Get("Repr-Digest") {
				t.Errorf("%s with %q gave %.20q and %v", name, c.headers, got.Body, got.Header)
			}
		}
		for _, bad := range []string{"bytes=900000-", "bytes=5-2", "lines=1-2"} {
			got := s.Do(http.MethodGet, uri, nil, "Range", bad).Fails(416, "range_not_satisfiable")
			if want := "bytes */" + strconv.Itoa(len(content)); got.Header.Get("Content-Range") != want {
				t.Errorf("%s gave %v", bad, got.Header)
			}
		}
		s.Do(http.MethodGet, uri, nil, "If-Match", `"0-old"`).Fails(412, "stale_revision")
	}
}

func TestDigestIsTheStandardOne(t *testing.T) {
	s := servertest.Start(t)
	storeFile(s.Client, "check", "123456789", "")
	const want = "sha-256=:FeKw08M4keuw8e9gnsQZQgwg4yDOlMZfvIwzEkSOsiU=:, crc32c=:4waSgw==:"
	if got := s.Get(contentOf("check")).Header.Get("Repr-Digest"); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAPageIsOnlyEverSaved(t *testing.T) {
	s := servertest.Start(t)
	for _, name := range []string{"page.html", "logo.svg", `crème "x"; filename=a.html`} {
		storeFile(s.Client, "Site/"+name, "<html><script></script>", "")
		header := s.Get(contentOf("Site/" + name)).Header
		kind, params, err := mime.ParseMediaType(header.Get("Content-Disposition"))
		if err != nil || kind != "attachment" || params["filename"] != name || header.Get("Content-Type") != "application/octet-stream" ||
			!strings.HasPrefix(header.Get("Content-Security-Policy"), "sandbox;") || header.Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%s came with %v", name, header)
		}
	}
}

func TestRevisionsAndRefusals(t *testing.T) {
	s := servertest.Start(t)
	first := storeFile(s.Client, "a/b", "one", "").Text("etag")
	storeFile(s.Client, "a/b", "two", first)
	if got := s.Get(contentOf("a/b") + "?revision=1"); got.Body != "one" || got.Header.Get("ETag") != first {
		t.Errorf("revision 1 is %q with %v", got.Body, got.Header)
	}
	s.Do(http.MethodGet, contentOf("a/b")+"?revision=3", nil).Fails(404, "not_found")
	s.Do(http.MethodGet, contentOf("a"), nil).Fails(409, "is_folder")
	s.Do(http.MethodGet, contentOf("a/../a/b"), nil).Fails(422, "invalid_path")
	s.Member("member").Do(http.MethodGet, contentOf("a/b"), nil).Fails(404, "not_found")
	s.As("").Do(http.MethodGet, contentOf("a/b"), nil).Want(401)
}

func TestPackHoldsOnlyTheCallersSmallFiles(t *testing.T) {
	s := servertest.Start(t)
	want := map[string]string{"d/empty": "", "d/crème": "text", "d/full": strings.Repeat("x", 1<<20), "d/more": strings.Repeat("y", 1<<20)}
	ids := []string{
		"unknown",
		storeFile(s.Client, "d/large", strings.Repeat("x", 1<<20+1), "").Text("id"),
		storeFile(s.Member("member"), "private", "theirs", "").Text("id"),
		s.Get("/api/v1/files/stat/d").Text("id"),
	}
	trashed := storeFile(s.Client, "Old.md", "old", "")
	s.Do(http.MethodDelete, "/api/v1/notes/"+trashed.Text("id"), nil, "If-Match", trashed.Text("etag"))
	ids = append(ids, trashed.Text("id"))
	for path, content := range want {
		ids = append(ids, storeFile(s.Client, path, content, "").Text("id"))
	}
	reply := s.Do(http.MethodPost, "/api/v1/packs/download", servertest.JSON{"ids": ids}).Want(http.StatusOK)
	got := map[string]string{}
	for archive := tar.NewReader(strings.NewReader(reply.Body)); ; {
		header, err := archive.Next()
		if err == io.EOF {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		data, _ := io.ReadAll(archive)
		got[header.Name] = string(data)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%.2000s", diff)
	}
	s.Do(http.MethodPost, "/api/v1/packs/download", servertest.JSON{"ids": make([]string, 1001)}).Fails(422, "invalid_input")
}
