package httpx_test

import (
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
)

func TestWriteIsSentOnce(t *testing.T) {
	const unknown = failure.OutcomeUnknown
	envelope := func(code string) string { return `{"error":{"code":"` + code + `","message":"m"}}` }
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    failure.Code
	}{
		"dropped":         {drop, unknown},
		"500":             {answer(500, envelope("internal")), unknown},
		"502":             {answer(502, "<html>", "Content-Type", "text/html"), unknown},
		"502 busy":        {answer(502, envelope("busy")), unknown},
		"503":             {answer(503, envelope("overloaded"), "Retry-After", "0"), unknown},
		"503 cut":         {answer(503, envelope("busy")[:30]), unknown},
		"504":             {answer(504, ""), unknown},
		"524":             {answer(524, ""), unknown},
		"200 page":        {answer(200, "<html>", "Content-Type", "text/html"), unknown},
		"200 empty":       {answer(200, ""), unknown},
		"200 cut":         {answer(200, `{"id":`, "Content-Length", "99"), unknown},
		"303":             {answer(303, "", "Location", "/done"), unknown},
		"503 busy":        {answer(503, envelope("busy"), "Retry-After", "0"), failure.Unavailable},
		"503 mail":        {answer(503, envelope("mail_unreachable")), failure.Unavailable},
		"503 fetch":       {answer(503, envelope("fetch_failed")), failure.Unavailable},
		"507 full":        {answer(507, envelope("storage_full")), failure.Unavailable},
		"429 of ours":     {answer(429, envelope("rate_limited"), "Retry-After", "0"), failure.Unavailable},
		"503 of another":  {answer(503, envelope("UNAVAILABLE")), unknown},
		"429":             {answer(429, "", "Retry-After", "0"), failure.OutcomeUnknown},
		"not implemented": {answer(501, ""), failure.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			m := serve(t, c.handler)
			r := write("/tasks", "{}")
			r.SafeRead = true // A wrong declaration must not cause a retry either.
			err := call(t, connect(t, m.URL, httpx.Options{}), r)
			if wantFailure(t, err, c.want); c.want == unknown {
				wantFailure(t, err, unknown, "outcome unknown", "list the tasks")
			}
			m.wantRequests(t, 1)
		})
	}
}

func TestWriteIsNotReplayedOnAReusedConnection(t *testing.T) {
	for _, method := range []string{"POST", "DELETE", "GET"} {
		for _, body := range []string{"", "{}"} {
			m := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/tasks" {
					drop(w, r)
				}
				answer(200, "{}")(w, r)
			})
			client := connect(t, m.URL, httpx.Options{})
			succeed(t, client, read("/warm"))
			r := write("/tasks", body)
			r.Method, r.Header = method, http.Header{"Idempotency-Key": {"k"}}
			wantFailure(t, call(t, client, r), failure.OutcomeUnknown)
			m.wantRequests(t, 2)
		}
	}
}

func TestWriteIsNotReplayedAfterAnHTTP2ProtocolError(t *testing.T) {
	const headers, reset, settings, protocolError = 1, 3, 4, 1
	var streams atomic.Int32
	m := unstarted(t, nil)
	m.EnableHTTP2 = true
	m.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){
		"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) {
			_, _ = io.CopyN(io.Discard, conn, 24) // The client's preface.
			_, _ = conn.Write([]byte{0, 0, 0, settings, 0, 0, 0, 0, 0})
			for frame := make([]byte, 9); ; {
				if _, err := io.ReadFull(conn, frame); err != nil {
					return
				}
				_, _ = io.CopyN(io.Discard, conn, int64(frame[1])<<8|int64(frame[2]))
				if frame[3] == headers {
					if streams.Add(1) > 1 {
						return
					}
					_, _ = conn.Write(slices.Concat([]byte{0, 0, 4, reset, 0}, frame[5:], []byte{0, 0, 0, protocolError}))
				}
			}
		},
	}
	m.StartTLS()
	client := connect(t, m.URL, httpx.Options{CAFile: authorityFile(t, m)})
	wantFailure(t, call(t, client, write("/tasks", "")), failure.OutcomeUnknown, "PROTOCOL_ERROR")
	if got := streams.Load(); got != 1 {
		t.Errorf("the write was sent %d times", got)
	}
	m.CloseClientConnections()
}

func TestEmptyWriteHasALengthAndNoChunks(t *testing.T) {
	m := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if !slices.Equal(r.Header["Content-Length"], []string{"0"}) || r.TransferEncoding != nil {
			t.Errorf("%s came with %v and %v", r.Method, r.Header, r.TransferEncoding)
		}
		w.WriteHeader(http.StatusNoContent)
	})
	client := connect(t, m.URL, httpx.Options{})
	for _, method := range []string{"POST", "PUT", "PATCH", "DELETE"} {
		succeed(t, client, httpx.Request{Method: method, URI: "/", Mutates: true})
	}
	m.wantRequests(t, 4)
}

func TestWriteThatWasNeverSent(t *testing.T) {
	m := serve(t, answer(200, "{}"))
	client := connect(t, m.URL, httpx.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := client.JSON(ctx, write("/", "{}"), true)
	wantFailure(t, err, failure.Interrupted, "nothing was sent")
	m.wantRequests(t, 0)

	m.Close()
	wantFailure(t, call(t, client, write("/", "{}")), failure.Unavailable, "cannot reach", "nothing was sent")
}

func TestWriteThatIsNeverAnswered(t *testing.T) {
	m := serve(t, hang)
	err := call(t, connect(t, m.URL, httpx.Options{Timeout: 300 * time.Millisecond}), write("/", "{}"))
	wantFailure(t, err, failure.OutcomeUnknown, "did not answer")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m = serve(t, func(w http.ResponseWriter, r *http.Request) { cancel(); hang(w, r) })
	_, err = connect(t, m.URL, httpx.Options{}).JSON(ctx, write("/", "{}"), true)
	wantFailure(t, err, failure.OutcomeUnknown, "interrupted")
}

func TestWriteFollowsNoRedirect(t *testing.T) {
	for _, status := range []int{301, 302, 307, 308} {
		for _, body := range []string{"", "{}"} {
			m := serve(t, answer(status, "", "Location", "/moved?session=hunter2"))
			f := wantFailure(t, call(t, connect(t, m.URL, httpx.Options{}), write("/", body)), failure.Failed, m.URL+"/moved")
			if strings.Contains(f.Message, "hunter2") {
				t.Errorf("the query was repeated: %s", f.Message)
			}
			m.wantRequests(t, 1)
		}
	}
}

func TestWriteWithAnOversizedResultSaysItWasApplied(t *testing.T) {
	m := serve(t, answer(201, `"`+strings.Repeat("a", httpx.MaxResult)+`"`))
	wantFailure(t, call(t, connect(t, m.URL, httpx.Options{}), write("/", "{}")), failure.Failed, "was applied", "1 MiB")
}
