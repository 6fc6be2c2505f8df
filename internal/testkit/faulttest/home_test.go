//go:build linux

package faulttest

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// A home calls a server over plain HTTP, so nothing is retried behind a test's back.
type home struct {
	machine
	server server
	owner  string // a token with every scope
}

func newHome(t *testing.T) *home {
	h := &home{machine: newMachine(t)}
	h.server = h.serve()
	h.owner = h.run("--local data token create --name owner --scope data --scope account --scope admin --jq .token")
	return h
}

// errRefused marks a whole reply that reports a failure.
var errRefused = errors.New("refused")

// send makes a request such as "GET /path". Headers are names and values in turn.
func (h *home) send(token, route, body string, headers ...string) (gjson.Result, error) {
	method, uri, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(h.Context(), method, h.server.url+uri, strings.NewReader(body))
	if err != nil {
		return gjson.Result{}, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return gjson.Result{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	reply := gjson.ParseBytes(text)
	if err == nil && (response.StatusCode >= 300 || reply.Get("status").Str == "error") {
		err = fmt.Errorf("%w: %s: %s %s", errRefused, route, response.Status, text)
	}
	return reply, err
}

// try is a request of the owner's whose reply does not matter.
func (h *home) try(route, body string, headers ...string) error {
	_, err := h.send(h.owner, route, body, headers...)
	return err
}

// must is a request of the owner's that has to succeed.
func (h *home) must(route, body string) gjson.Result {
	h.Helper()
	reply, err := h.send(h.owner, route, body)
	check(h.T, err)
	return reply
}

func (h *home) get(uri string) gjson.Result {
	h.Helper()
	return h.must("GET "+uri, "")
}

// list reads every page. uri ends in ? or &.
func (h *home) list(uri string) (items []gjson.Result) {
	h.Helper()
	for cursor := ""; ; {
		page := h.get(uri + "limit=1000" + cursor)
		items = append(items, page.Get("items").Array()...)
		next := page.Get("next_cursor").Str
		if next == "" {
			return items
		}
		cursor = "&cursor=" + next
	}
}

// files makes a folder, and returns what lists all that is below it.
func (h *home) files(folder string) func() []gjson.Result {
	h.must("POST /api/v1/files/folders", fmt.Sprintf(`{"path": %q}`, folder))
	return func() []gjson.Result { return h.list("/api/v1/files?recursive=true&folder=" + folder + "&") }
}

// upload starts the upload of size bytes, and sends the first of them.
func (h *home) upload(path string, size int, first []byte) error {
	return h.tus("POST /api/v1/uploads", first, "Upload-Length", fmt.Sprint(size),
		"Upload-Metadata", "path "+base64.StdEncoding.EncodeToString([]byte(path)))
}

// tus sends data with its checksum, so that it is kept whole or not at all.
func (h *home) tus(route string, data []byte, headers ...string) error {
	if sum := sha256.Sum256(data); data != nil {
		headers = append(headers, "Content-Type", "application/offset+octet-stream", "Upload-Checksum", "sha256 "+base64.StdEncoding.EncodeToString(sum[:]))
	}
	return h.try(route, string(data), append(headers, "Tus-Resumable", "1.0.0")...)
}

// content is size bytes that depend on n.
func content(n, size int) []byte {
	var seed [32]byte
	binary.LittleEndian.PutUint64(seed[:], uint64(n))
	data := make([]byte, size)
	_, _ = rand.NewChaCha8(seed).Read(data) // never fails
	return data
}

func hash(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
