package links_test

import (
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

// countingWriter counts what it receives, and calls first once the download has
// begun.
type countingWriter struct {
	*httptest.ResponseRecorder
	first    func()
	received int
}

func (h *countingWriter) Write(p []byte) (int, error) {
	if h.received == 0 {
		h.first()
	}
	h.received += len(p)
	return len(p), nil
}

func TestRevokingALinkCutsItsDownloads(t *testing.T) {
	const size = 9 << 20
	s := servertest.Start(t)
	s.Do(http.MethodPost, "/api/v1/uploads", make([]byte, size), "Tus-Resumable", "1.0.0", "Upload-Length", strconv.Itoa(size),
		"Content-Type", "application/offset+octet-stream",
		"Upload-Metadata", "path "+base64.StdEncoding.EncodeToString([]byte("Trip/film"))).Want(http.StatusCreated)
	download := func(link servertest.Reply, first func()) (received int, cut bool) {
		h := &countingWriter{ResponseRecorder: httptest.NewRecorder(), first: first}
		defer func() { received, cut = h.received, recover() != nil }()
		s.Handler.ServeHTTP(h, httptest.NewRequestWithContext(t.Context(), http.MethodGet, link.Text("uri"), nil))
		return
	}
	for _, path := range []string{"Trip/film", "Trip"} {
		link := share(s.Client, body{"path": path})
		if received, cut := download(link, func() {}); received < size || cut {
			t.Errorf("%s: a live link gave %d bytes", path, received)
		}
		received, cut := download(link, func() { s.Do(http.MethodDelete, "/api/v1/links/"+link.Text("id"), nil).Want(http.StatusNoContent) })
		if received >= size || !cut {
			t.Errorf("%s: a revoked link gave %d bytes, and cut is %t", path, received, cut)
		}
	}
}
