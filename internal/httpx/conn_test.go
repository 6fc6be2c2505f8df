package httpx_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/calternal/calternal/internal/httpx"
)

func TestLargeBodyArrivesWhole(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sum := sha256.New()
		_, _ = io.Copy(sum, r.Body)
		_, _ = fmt.Fprintf(w, `"%x"`, sum.Sum(nil))
	}))
	defer server.Close()
	client := connect(t, server.URL, httpx.Options{})
	body := make([]byte, 5<<20+7)
	_, _ = rand.NewChaCha8([32]byte{}).Read(body)
	request := write("/", "")
	request.Body, request.Length = bytes.NewReader(body), int64(len(body))
	if got, want := succeed(t, client, request), fmt.Sprintf(`"%x"`, sha256.Sum256(body)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	request.Body = bytes.NewReader(body[1:])
	if call(t, client, request) == nil {
		t.Error("a body shorter than its length was accepted")
	}
}
