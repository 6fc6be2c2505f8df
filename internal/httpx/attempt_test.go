package httpx

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/calternal/calternal/internal/failure"
)

// slowReader yields a byte after each pause.
type slowReader struct {
	io.Reader
	pause time.Duration
}

func (s slowReader) Read(p []byte) (int, error) {
	time.Sleep(s.pause)
	return iotest.OneByteReader(s.Reader).Read(p)
}

// The clock is synctest's, so the minutes here take no time.
func TestTimeoutBoundsIdleTimeNotTotalTime(t *testing.T) {
	const text = "0123456789"
	for name, c := range map[string]struct {
		source, server, sink time.Duration
		want                 failure.Code
	}{
		"slow but steady server": {server: 50 * time.Second},
		"stalling source":        {source: time.Hour},
		"stalling sink":          {sink: time.Hour},
		"stalling server":        {server: 61 * time.Second, want: failure.OutcomeUnknown},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client := InProcess(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					var body []byte
					for letter := []byte{0}; len(body) < len(text); body = append(body, letter...) {
						time.Sleep(c.server)
						if _, err := io.ReadFull(r.Body, letter); err != nil {
							return
						}
					}
					_, _ = io.Copy(w, slowReader{strings.NewReader(string(body)), c.server})
				}), Options{})
				client.timeout = time.Minute
				defer time.Sleep(c.source) // The source's last read outlives the exchange.

				var got []byte
				response, err := client.Do(t.Context(), Request{
					Method: "PUT", URI: "/", Mutates: true, Body: slowReader{strings.NewReader(text), c.source}, Length: -1,
				})
				if err == nil {
					got, err = io.ReadAll(slowReader{response.Body, c.sink})
					_ = response.Body.Close()
				}
				if c.want == "" && (err != nil || string(got) != text) || c.want != "" && !failure.Is(err, c.want) {
					t.Errorf("got %q, %v", got, err)
				}
			})
		})
	}
}

func FuzzPause(f *testing.F) {
	for _, seed := range []string{"", "-1", "1.5", "soon", "9223372036854775807", "Mon, 01 Jan 0001 00:00:00 GMT"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		response := &http.Response{Header: http.Header{"Retry-After": {value}}}
		if wait := pause(0, response, time.Unix(1_800_000_000, 0)); wait < 0 || wait > 30*time.Second {
			t.Fatalf("Retry-After %q gave %s", value, wait)
		}
	})
}
