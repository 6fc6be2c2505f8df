package automation

import (
	"context"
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

// defaultRetryAfter is the wait, in seconds, for a limit that does not lift at a known time.
const defaultRetryAfter = 30

// Serve gives a request under Root its ID and its deadline, and renders any refusal
// from next as a FailureReply. It wraps the router, so it also covers requests that
// are refused before a handler runs.
func Serve(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
	id := store.NewID()
	w.Header().Set(api.RequestIDHeader, id)
	ctx, cancel := context.WithTimeout(r.Context(), deadline)
	defer cancel()
	render := func(refusal *api.ErrorReply) {
		status, problem := refusal.GetStatus(), refusal.Problem
		if problem.Code == "internal" && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			status, problem = http.StatusGatewayTimeout, api.Problem{Code: UpstreamTimeout, Message: "the server ran out of time"}
		}
		failure := newFailure(status, problem)
		failure.RetryAfter, _ = strconv.Atoi(w.Header().Get("Retry-After"))
		if failure.Code == RateLimited && failure.RetryAfter == 0 {
			failure.RetryAfter = defaultRetryAfter
			w.Header().Set("Retry-After", strconv.Itoa(defaultRetryAfter))
		}
		api.WriteRefusal(w, status, FailureReply{RequestID: id, Error: failure})
	}
	next(api.RenderRefusals(w, render), r.WithContext(ctx))
}
