package api

import (
	"io"
	"strings"
	"sync"
	"testing"
)

func TestOnlyALargeBodyThatHasArrivedTakesATurn(t *testing.T) {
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
		body := &turn{ReadCloser: io.NopCloser(strings.NewReader(strings.Repeat("a", c.size))), decoding: &decoding}
		if c.streamed {
			body.end()
		}
		if _, err := io.ReadFull(body, make([]byte, c.size)); err != nil || taken() {
			t.Errorf("%+v: taken before its end (%v)", c, err)
		}
		if _, err := io.ReadAll(body); err != nil || taken() != c.want {
			t.Errorf("%+v: taken is %t at its end (%v)", c, taken(), err)
		}
		if body.end(); taken() {
			t.Errorf("%+v: still taken", c)
		}
	}
}
