// Package automation holds what every route under /automation shares.
//
// Each reply carries a request ID. Each failure, whichever layer refuses, has
// one shape and one of a closed set of codes, and says whether to try again.
// Each token has its own rate limit, and each request a deadline. A cursor can
// be neither read nor made by its holder, and fits only its token and query.
package automation

import (
	"cmp"
	"reflect"
	"time"

	"github.com/calternal/calternal/internal/server/api"
)

// Root is the start of every path that Serve answers for.
const Root = "/automation/"

// A token may make Burst calls at once, and then one more per Every.
const (
	Burst = 1000
	Every = 50 * time.Millisecond
)

// Envelope is embedded in every successful reply.
type Envelope struct {
	RequestID  string    `json:"requestId" doc:"Names this request in the server's log"`
	ServerTime time.Time `json:"serverTime"`
}

// Stamp returns the envelope of c's reply.
func Stamp(c *api.Call) Envelope {
	return Envelope{RequestID: c.Header.Get(api.RequestIDHeader), ServerTime: c.Tx.Now()}
}

// Route declares a route under Root, as api.JSON does. handle returns ordinary
// faults: one with a Failure's code, in either case, keeps it, and any other
// gets the code of its kind.
func Route[In, Out any](op api.Op, handle func(*api.Call, *In) (Out, error)) api.Route {
	return api.JSON(op, func(c *api.Call, in *In) (out Out, err error) {
		if err := api.Limit(c, api.Rate{Of: "requests with this token", Burst: Burst, Every: Every}, c.Caller.Token.ID); err != nil {
			return out, err
		}
		return handle(c, in)
	}).FailingAs(reflect.TypeFor[FailureReply]())
}

// Clamp returns limit, or fallback if it is zero, restricted to the range from 1 to maximum.
func Clamp(limit, fallback, maximum int) int { return min(max(cmp.Or(limit, fallback), 1), maximum) }
