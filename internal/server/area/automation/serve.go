package automation

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// deadline ends a request's work, which is then rolled back. It does not
// interrupt a commit.
const deadline = 25 * time.Second

// Serve gives a request under Root its ID and its deadline, and rewords any
// refusal that next makes. Standing outside the router, it also covers what is
// refused before a handler runs.
func Serve(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
	id := store.NewID()
	w.Header().Set(api.RequestIDHeader, id)
	ctx, cancel := context.WithTimeout(r.Context(), deadline)
	defer cancel()
	held := &heldRefusal{ResponseWriter: w}
	next(held, r.WithContext(ctx))
	if held.status == 0 {
		return
	}

	status, refusal := held.status, api.ErrorReply{}
	decoder := json.NewDecoder(&held.body)
	decoder.UseNumber()
	if decoder.Decode(&refusal) != nil {
		refusal.Problem.Message = "the request was refused"
	}
	if refusal.Problem.Code == "internal" && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		status = http.StatusGatewayTimeout
		refusal.Problem = api.Problem{Code: UpstreamTimeout, Message: "the server ran out of time"}
	}
	failure := reword(status, refusal.Problem)
	failure.RetryAfter, _ = strconv.Atoi(w.Header().Get("Retry-After"))
	if failure.Code == RateLimited && failure.RetryAfter == 0 {
		failure.RetryAfter = usualWait
		w.Header().Set("Retry-After", strconv.Itoa(usualWait))
	}
	api.WriteRefusal(w, status, FailureReply{RequestID: id, Error: failure})
}

// usualWait is the seconds to wait for a limit that no clock lifts.
const usualWait = 30

// heldRefusal passes a success on, and keeps a refusal back.
type heldRefusal struct {
	http.ResponseWriter
	status int
	body   bytes.Buffer
}

func (h *heldRefusal) WriteHeader(status int) {
	if status >= http.StatusBadRequest {
		h.status = status
		return
	}
	h.ResponseWriter.WriteHeader(status)
}

func (h *heldRefusal) Write(p []byte) (int, error) {
	if h.status != 0 {
		return h.body.Write(p)
	}
	return h.ResponseWriter.Write(p)
}

// Unwrap lets an http.ResponseController set deadlines.
func (h *heldRefusal) Unwrap() http.ResponseWriter { return h.ResponseWriter }
