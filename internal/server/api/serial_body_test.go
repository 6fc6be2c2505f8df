package api

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/calternal/calternal/internal/registry"
)

func TestOnlyALargeBodyThatHasArrivedTakesTheDecodingLock(t *testing.T) {
	for _, c := range []struct {
		size           int
		streamed, want bool
	}{{largeBody, false, false}, {largeBody + 1, false, true}, {largeBody + 1, true, false}} {
		var decoding sync.Mutex
		taken := func() bool {
			free := decoding.TryLock()
			if free {
				decoding.Unlock()
			}
			return !free
		}
		body := &serialBody{ReadCloser: io.NopCloser(strings.NewReader(strings.Repeat("a", c.size))), decoding: &decoding}
		if c.streamed {
			body.release()
		}
		if _, err := io.ReadFull(body, make([]byte, c.size)); err != nil || taken() {
			t.Errorf("%+v: taken before its end (%v)", c, err)
		}
		if _, err := io.ReadAll(body); err != nil || taken() != c.want {
			t.Errorf("%+v: taken is %t at its end (%v)", c, taken(), err)
		}
		if body.release(); taken() {
			t.Errorf("%+v: still taken", c)
		}
	}
}

// lockProbe records whether the decoding lock is held while a reply is written.
type lockProbe struct {
	*httptest.ResponseRecorder
	decoding *sync.Mutex
	holding  bool
}

func (w *lockProbe) Write(p []byte) (int, error) {
	if w.decoding.TryLock() {
		w.decoding.Unlock()
	} else {
		w.holding = true
	}
	return w.ResponseRecorder.Write(p)
}

func TestARefusalIsWrittenWithoutTheDecodingLock(t *testing.T) {
	type input struct {
		Body struct {
			Title string `json:"title,omitempty"`
		}
	}
	route := Empty(Op{ID: "rename", Method: http.MethodPost, Path: "/"}, func(*Call, *input) error { return nil })
	var backend Backend
	w := &lockProbe{ResponseRecorder: httptest.NewRecorder(), decoding: &backend.decoding}
	r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(`{"`+strings.Repeat("a", 2*largeBody)+`":1}`))
	route.Handler().ServeHTTP(w, backend.Admit(w, r, route.ID, registry.Policy{}, nil, nil))
	if w.Code != http.StatusUnprocessableEntity || w.holding {
		t.Errorf("status %d, with %d bytes; the lock was held: %t", w.Code, w.Body.Len(), w.holding)
	}
}
