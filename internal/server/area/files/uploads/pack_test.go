package uploads_test

import (
	"archive/tar"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server/area/files/uploads"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

type entry struct {
	name, data, ifMatch, sum, link string
}

func archive(t testing.TB, entries ...entry) string {
	var out strings.Builder
	w := tar.NewWriter(&out)
	for _, e := range entries {
		if e.sum == "" {
			e.sum = fmt.Sprintf("%x", sha256.Sum256([]byte(e.data)))
		}
		header := &tar.Header{Name: e.name, Size: int64(len(e.data)), ModTime: time.Unix(1e9, 5), Format: tar.FormatPAX,
			PAXRecords: map[string]string{"CALTERNAL.sha256": e.sum, "CALTERNAL.if_match": e.ifMatch}}
		if header.Linkname = e.link; e.link != "" {
			header.Typeflag = tar.TypeSymlink
		}
		if err := w.WriteHeader(header); err != nil {
			t.Fatal(err)
		}
		_, _ = w.Write([]byte(e.data))
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func sendPack(c servertest.Client, body string) servertest.Reply {
	return c.Do("POST", "/api/v1/packs/upload", body, "Content-Type", "application/x-tar")
}

func TestPack(t *testing.T) {
	s := start(t)
	first := archive(t, entry{name: "empty/"}, entry{name: "a/Plan.md", data: "one"}, entry{name: "a/zero"},
		entry{name: "big", data: random(large)}, entry{name: "same", data: random(large)}, entry{name: "most", data: random(uploads.MaxPackFile)})
	for _, status := range []string{"created", "unchanged"} {
		sendPack(s.Client, first).Want(200).Has(`items.#(status=="`+status+`")#|#`, "6")
	}
	s.wantFile("a/zero", "")
	s.wantFile("same", random(large))
	s.Get("/api/v1/files/stat/empty").Has("kind", "folder")
	etag := s.Get("/api/v1/files/stat/a/Plan.md").Has("modified_at", "2001-09-09T01:46:40.000000005Z").Text("etag")

	sendPack(s.Client, archive(t,
		entry{name: "a/Plan.md", data: "blind"},
		entry{name: "a/Plan.md", data: "two", ifMatch: etag},
		entry{name: "a/Plan.md", data: "late", ifMatch: etag},
		entry{name: "new/bad", data: "x", sum: "00"},
		entry{name: "../out", data: "x"},
		entry{name: "big/inside", data: "x"},
		entry{name: "link", link: "big"},
		entry{name: "last", data: "x"},
	)).Want(200).
		Has("items.#.status", `["failed","replaced","failed","failed","failed","failed","failed","created"]`).
		Has("items.#.error.code", `["name_taken","stale_revision","checksum_mismatch","invalid_path","not_a_folder","invalid_input"]`)
	s.wantFile("a/Plan.md", "two")
	s.Do("GET", "/api/v1/files/stat/new", nil).Want(404)
}

func TestARefusedPackStoresNothing(t *testing.T) {
	s := start(t)
	good := entry{name: "a", data: random(2000)}
	sendPack(s.Client, archive(t, good, good)[:5500]).Fails(422, "invalid_input")
	sendPack(s.Client, archive(t, good, entry{name: "b", data: random(uploads.MaxPackFile + 1)})).Fails(413, "too_large")
	sendPack(s.Client, archive(t, slices.Repeat([]entry{{name: "b"}}, uploads.MaxPackEntries+1)...)).Fails(413, "too_large")
	s.Do("POST", "/api/v1/packs/upload", archive(t, good)).Fails(415, "unsupported_media_type")
	s.Get("/api/v1/files").Has("items.#", "0")
}

func BenchmarkPackOfSmallFiles(b *testing.B) {
	s := servertest.Start(b)
	entries := make([]entry, uploads.MaxPackEntries)
	for round := 0; b.Loop(); round++ {
		b.StopTimer()
		for i := range entries {
			name := fmt.Sprintf("%d/%d/%d", round, i/50, i)
			entries[i] = entry{name: name, data: fmt.Sprintf("%4096s", name)}
		}
		body := archive(b, entries...)
		b.StartTimer()
		sendPack(s.Client, body).Want(200)
	}
}
