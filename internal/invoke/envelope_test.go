package invoke_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

func fetch(encoding registry.Encoding) *registry.Action {
	return &registry.Action{
		Summary: registry.Summary{ID: "fetch"}, Method: "GET", Path: "/content", ResponseEncoding: encoding,
		InputSchema: json.RawMessage(`{}`), Fields: []registry.Field{{Group: registry.GroupHeaders, Name: "Range"}},
	}
}

// invokerReplying answers with a body, and headers as name, value pairs.
func invokerReplying(t *testing.T, status int, body string, headers ...string) *invoke.Invoker {
	return mock(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = nil
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}, httpx.Options{})
}

func TestEnvelopes(t *testing.T) {
	for _, c := range []struct {
		encoding   registry.Encoding
		status     int
		body, want string
	}{
		{"text", 200, "<é>\r\n", `{"text":"<é>\r\n","headers":{"content-length":"6","etag":"7"},"complete":true}`},
		{"base64", 200, "\xff\x00", `{"base64":"/wA=","headers":{"content-length":"2","etag":"7"},"complete":true}`},
		{"base64", 200, "", `{"base64":"","headers":{"content-length":"0","etag":"7"},"complete":true}`},
		{"text", 202, "wait", `{"text":"wait","headers":{"content-length":"4","etag":"7"},"complete":true,"status":202}`},
		{"base64", 202, "", `{"ok":true,"headers":{"etag":"7"},"status":202}`},
		{"base64", 304, "", `{"ok":true,"headers":{"etag":"7"},"status":304}`},
		{"events", 204, "", `{"ok":true,"headers":{"etag":"7"}}`},
	} {
		v := invokerReplying(t, c.status, c.body, "ETag", "7", "Set-Cookie", "session=1", "X-Session", "1")
		if got := run(t, v, fetch(c.encoding), `{}`).JSON; string(got) != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestBytesStopAtTheLimit(t *testing.T) {
	for _, size := range []int{invoke.MaxContent, invoke.MaxContent + 1} {
		body := strings.Repeat("\xfe", size)
		span := fmt.Sprintf("bytes 10-%d/9000000000", 10+size-1)
		result := run(t, invokerReplying(t, 206, body, "Content-Range", span), fetch("base64"), `{"headers":{"Range":"bytes=10-"}}`)
		got := gjson.ParseBytes(result.JSON)
		if got.Get("base64").Str != base64.StdEncoding.EncodeToString([]byte(body[:invoke.MaxContent])) ||
			got.Get("complete").Bool() != (size == invoke.MaxContent) || !result.Content.Part ||
			got.Get("headers.content-range").Str != "bytes 10-737289/9000000000" {
			t.Errorf("%d bytes: complete %s, headers %s", size, got.Get("complete"), got.Get("headers"))
		}
	}
}

func TestEscapedContentFitsTheResultLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 720))
	for _, unit := range []string{"a", "é", "計", "😀", "\x01", "\"", "\u2028"} {
		body := strings.Repeat("x", random.IntN(4)) + strings.Repeat(unit, invoke.MaxContent/len(unit)+1)
		v := invokerReplying(t, 200, body, "Content-Disposition", strings.Repeat(`"`, 40_000+random.IntN(20_000)))
		for _, encoding := range []registry.Encoding{"text", "base64"} {
			result := run(t, v, fetch(encoding), `{}`)
			kept := result.Content.Bytes
			full := len(kept) > invoke.MaxContent-utf8.UTFMax || len(result.JSON) > httpx.MaxResult-256
			if len(result.JSON) > httpx.MaxResult || len(kept) > invoke.MaxContent || !full || result.Content.Complete ||
				!strings.HasPrefix(body, string(kept)) || encoding == "text" && gjson.GetBytes(result.JSON, "text").Str != string(kept) {
				t.Errorf("%q as %s: kept %d bytes in %d", unit, encoding, len(kept), len(result.JSON))
			}
		}
	}
}

func TestDamagedRepliesFail(t *testing.T) {
	for want, c := range map[string]struct {
		encoding registry.Encoding
		v        *invoke.Invoker
	}{
		"not UTF-8":           {"text", invokerReplying(t, 200, "caf\xe9")},
		"before its reply":    {"base64", invokerReplying(t, 200, "half", "Content-Length", "8")},
		"not an event stream": {"events", invokerReplying(t, 200, "<p>\n\n", "Content-Type", "text/html")},
		"event is too large":  {"events", invokerReplying(t, 200, "data: "+strings.Repeat("x", invoke.MaxContent)+"\n\n", "Content-Type", "text/event-stream")},
	} {
		if _, err := c.v.Run(t.Context(), fetch(c.encoding), registry.Input{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPollKeepsWholeFramesAndDisconnects(t *testing.T) {
	const frames = ": hello\n\nid: 1\r\ndata: é\r\n\r\n"
	left := make(chan string, 1)
	v := mock(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
		_, _ = io.WriteString(w, frames+"id: 2\ndata: half")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
		left <- r.RequestURI
	}, httpx.Options{Timeout: time.Minute})
	got := gjson.ParseBytes(run(t, v, fetch("events"), `{"poll_ms":100}`).JSON)
	if uri := <-left; got.Get("events").Str != frames || got.Get("complete").Raw != "false" || uri != "/content" {
		t.Errorf("%s gave %s", uri, got)
	}
}

func TestPollEndsWithTheStreamOrTheLimit(t *testing.T) {
	frame := "data: " + strings.Repeat("x", 1016) + "\n\n"
	for sent, kept := range map[int]int{0: 0, 3: 3, 721: 720} {
		v := invokerReplying(t, 200, strings.Repeat(frame, sent), "Content-Type", "text/event-stream")
		content := run(t, v, fetch("events"), `{"poll_ms":10000}`).Content
		if string(content.Bytes) != strings.Repeat(frame, kept) || content.Complete != (sent == kept) || content.Cut == (sent == kept) {
			t.Errorf("%d frames: %d bytes, complete %v", sent, len(content.Bytes), content.Complete)
		}
	}
}

func TestBodiesAreSentDecoded(t *testing.T) {
	v := mock(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintf(w, "%s %d %s", r.Header.Get("Content-Type"), r.ContentLength, body)
	}, httpx.Options{})
	for encoding, want := range map[registry.Encoding]string{"text": "a/b 4 /wA=", "base64": "a/b 2 \xff\x00"} {
		action := fetch("base64")
		action.Method, action.RequestEncoding, action.RequestContentType = "POST", encoding, "a/b"
		if got := run(t, v, action, `{"body":"\/wA="}`).Content.Bytes; !bytes.Equal(got, []byte(want)) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLargeResultHintNamesOnlyAvailableOptions(t *testing.T) {
	v := invokerReplying(t, 200, `"`+strings.Repeat("x", httpx.MaxResult)+`"`)
	for flag, want := range map[string]string{"limit": "--limit", "other": "'calternal get'"} {
		action := fetch("json")
		action.Fields[0].Flag = flag
		if _, err := v.Run(t.Context(), action, registry.Input{}); err == nil || !strings.Contains(failure.From(err).Hint, want) {
			t.Errorf("got %#v, want %s", err, want)
		}
	}
}
