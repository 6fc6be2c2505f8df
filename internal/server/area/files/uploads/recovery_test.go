package uploads_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/files/uploads"
	"github.com/calternal/calternal/internal/server/storage/blob"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

func (s tus) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// backend opens the data folder as a second process would.
func (s tus) backend(ahead time.Duration) *api.Backend {
	data, err := store.Open(s.t.Context(), s.Dir, store.Options{Now: func() time.Time { return time.Now().Add(ahead) }})
	s.must(err)
	s.t.Cleanup(func() { s.must(data.Close()) })
	return &api.Backend{Store: data, Tree: tree.New(blob.New(s.Dir))}
}

func (s tus) exec(query string, args ...any) {
	s.t.Helper()
	s.must(s.backend(0).Store.Write(s.t.Context(), func(tx *store.Tx) error { return tx.Exec(query, args...) }))
}

// open sends a PATCH at offset 0 that ends with rest, and leaves it open.
func (s tus) open(uri, rest string) *net.TCPConn {
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	s.must(err)
	s.t.Cleanup(func() { _ = conn.Close() })
	_, err = fmt.Fprintf(conn, "PATCH %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nTus-Resumable: 1.0.0\r\n"+
		"Content-Type: %s\r\nUpload-Offset: 0\r\n%s", uri, s.Token, chunkType, rest)
	s.must(err)
	return conn.(*net.TCPConn)
}

func (s tus) wantStatus(conn net.Conn, want int) {
	s.t.Helper()
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	s.must(err)
	defer reply.Body.Close()
	if reply.StatusCode != want {
		s.t.Errorf("status %d, want %d", reply.StatusCode, want)
	}
}

func TestACutRequestKeepsItsBytesUnlessItHadAChecksum(t *testing.T) {
	s := start(t)
	data := random(1000)
	for header, kept := range map[string]int{"": 700, "Upload-Checksum: crc32c AAAAAA==\r\n": 0} {
		path := fmt.Sprint(kept)
		uri := s.create(path, len(data))
		conn := s.open(uri, header+"Content-Length: 1000\r\n\r\n"+data[:700])
		s.must(conn.CloseWrite())
		s.wantStatus(conn, 400)
		s.wantReceived(uri, data[:kept])
		s.patch(uri, kept, data[kept:]).Want(204)
		s.wantFile(path, data)
	}
}

func TestAStalledRequestIsCheckpointedAndTakenOver(t *testing.T) {
	s := start(t)
	data := random(1000)
	uri := s.create("a", len(data))
	stalled := s.open(uri, "Content-Length: 1000\r\n\r\n"+data[:700])
	for s.Get(uri+"/status").Text("offset") != "700" {
		time.Sleep(10 * time.Millisecond)
	}
	s.wantReceived(uri, data[:700])
	s.wantStatus(stalled, http.StatusLocked)
	s.patch(uri, 700, data[700:]).Want(204)
	s.wantFile("a", data)
}

func TestAChunkedBodyPastTheLengthPlacesNothing(t *testing.T) {
	s := start(t)
	uri := s.create("a", 4)
	s.wantStatus(s.open(uri, "Transfer-Encoding: chunked\r\n\r\n5\r\n12345\r\n0\r\n\r\n"), 413)
	s.wantReceived(uri, "")
}

func TestCompletionThatWasCutShort(t *testing.T) {
	s := start(t)
	data := random(large)
	s.exec("CREATE TRIGGER broken BEFORE INSERT ON items WHEN NEW.size > 0 BEGIN SELECT RAISE(ABORT, 'broken on purpose'); END")
	uris := map[string]string{}
	for _, path := range []string{"resent", "finished", "altered"} {
		uris[path] = s.create(path, large)
		s.patch(uris[path], 0, data[:100]).Want(204)
		s.patch(uris[path], 100, data[100:]).Fails(500, "internal")
		s.wantReceived(uris[path], data[:100])
	}
	s.exec("DROP TRIGGER broken")
	part, err := os.Stat(s.part(uris["resent"]))
	s.must(err)

	s.patch(uris["altered"], 100, strings.Repeat("x", large-100)).Fails(404, "not_found")
	s.patch(uris["resent"], 100, data[100:]).Want(204)
	hash := blob.InfoOf([]byte(data)).Hash
	if stored, err := os.Stat(filepath.Join(s.Dir, "blobs", hash[:2], hash)); err != nil || !os.SameFile(part, stored) {
		t.Errorf("the blob is not the part itself: %v", err)
	}
	s.Do("POST", uris["finished"]+"/finish", servertest.JSON{}).Want(200)
	s.wantFile("resent", data)
	s.wantFile("finished", data)
}

func TestAPartThatDisagreesWithItsOffset(t *testing.T) {
	s := start(t)
	longer, shorter := s.create("longer", 4), s.create("shorter", 4)
	for uri, onDisk := range map[string]string{longer: "ab and more", shorter: "a"} {
		s.patch(uri, 0, "ab").Want(204)
		s.must(os.WriteFile(s.part(uri), []byte(onDisk), 0o600))
	}
	s.patch(longer, 2, "cd").Want(204)
	s.wantFile("longer", "abcd")
	s.patch(shorter, 2, "cd").Fails(404, "not_found")
	s.send("HEAD", shorter, "").Want(404)
}

func TestExpiry(t *testing.T) {
	s := start(t)
	idle, active := s.create("idle", 4), s.create("active", 4)
	s.Advance(uploads.Lifetime - time.Hour)
	s.patch(active, 0, "ab").Want(204)
	s.Advance(2 * time.Hour)
	s.patch(idle, 0, "ab").Fails(404, "not_found")

	s.must(uploads.Expire(t.Context(), s.backend(uploads.Lifetime+time.Hour)))
	if left, _ := filepath.Glob(s.part(idle) + "*"); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
	s.patch(active, 2, "cd").Want(204)
	s.wantFile("active", "abcd")
}
