package uploads_test

import (
	"archive/tar"
	"crypto/sha256"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/format/delta"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

func sum(data string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(data))) }

func sendDelta(c servertest.Client, path, base, result, body string) servertest.Reply {
	metadata := fmt.Sprintf("patch %s,base %s,sha256 %s,size %s", b64(path), b64(sum(base)), b64(sum(result)), b64(strconv.Itoa(len(result))))
	return c.Do("POST", "/api/v1/uploads", body, "Tus-Resumable", "1.0.0", "Content-Type", "application/offset+octet-stream",
		"Upload-Length", strconv.Itoa(len(body)), "Upload-Metadata", metadata)
}

func encode(target string, ops ...delta.Op) string {
	encoded, _ := io.ReadAll(delta.Encode(ops, strings.NewReader(target)))
	return string(encoded)
}

func TestADeltaMustGiveTheResultThatItNames(t *testing.T) {
	s := start(t)
	s.post("base", 5, "hello").Want(201)
	good := encode("hello!", delta.Op{Length: 5}, delta.Op{Literal: true, Offset: 5, Length: 1})
	for _, bad := range []string{
		"", "\x09", "\x01not compressed", good[:len(good)-1], good[:len(good)-1] + "?",
		encode("", delta.Op{Length: 6}), encode("", delta.Op{Length: 5}),
	} {
		sendDelta(s.Client, "new", "hello", "hello!", bad).Fails(422, "delta_unusable")
	}
	s.Get("/api/v1/uploads").Has("items.#", "0")
	sendDelta(s.Client, "new", "hello", "hello!", good).Want(201)
	s.wantFile("new", "hello!")
}

func TestContentOutOfReachLooksLikeContentThatNobodyHas(t *testing.T) {
	s := start(t)
	secret := random(1<<20 + 1)
	s.post("Private/secret", len(secret), secret).Want(201)
	// This one was private before it was replaced and moved within reach.
	earlier := secret + "!"
	etag := s.post("Private/moved", len(earlier), earlier).Want(201).Header.Get("ETag")
	moved := sendPack(s.Client, archive(t, entry{name: "Private/moved", data: "open", ifMatch: etag}))
	s.Do("POST", "/api/v1/files/items/"+moved.Text("items.0.id")+"/move", servertest.JSON{"to": "Open/moved"}, "If-Match", moved.Text("items.0.etag")).Want(200)

	member, limited := s.Member("guest"), s.AppPassword(false, "Open")
	for i, data := range []string{secret, earlier} {
		path := fmt.Sprint("Open/copy", i)
		var pack strings.Builder
		w := tar.NewWriter(&pack)
		s.must(w.WriteHeader(&tar.Header{Name: path, PAXRecords: map[string]string{"CALTERNAL.sha256": sum(data), "CALTERNAL.held": strconv.Itoa(len(data))}}))
		s.must(w.Close())
		question := servertest.JSON{"sizes": []int{len(data)}, "sha256": []string{sum(data)}}
		for _, c := range []servertest.Client{member, limited} {
			c.Do("POST", "/api/v1/files/find", question).Want(200).Has("sizes", "").Has("sha256", "")
			sendPack(c, pack.String()).Has("items.0.error.code", "content_not_held")
			sendDelta(c, path, data, data, encode("", delta.Op{Length: int64(len(data))})).Fails(422, "delta_unusable")
		}
		s.Do("POST", "/api/v1/files/find", question).Has("sizes.#", "1").Has("sha256.0", sum(data))
		sendPack(s.Client, pack.String()).Has("items.0.status", "created")
	}
}

func TestATimeOutOfRangeIsClamped(t *testing.T) {
	s := start(t)
	s.send("POST", "/api/v1/uploads", "", "Upload-Length", "0", "Upload-Metadata", "path "+b64("late")+",modified_at "+b64("2300-01-01T00:00:00Z")).Want(201)
	s.Get("/api/v1/files/stat/late").Has("modified_at", "2262-04-11T23:47:16.854775807Z")
}
