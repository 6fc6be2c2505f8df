package batch

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

// listNotes runs count lines in turn, and returns the batch's error.
func listNotes(t *testing.T, c *Caller, count int) error {
	t.Helper()
	actions, err := registry.Embedded()
	if err != nil {
		t.Fatal(err)
	}
	input := strings.NewReader(strings.Repeat(`{"action":"list_notes"}`+"\n", count))
	return Batch{Find: actions.Action, Call: c.Call, Parallel: 1}.Run(t.Context(), input, into(new([]Outcome)))
}

func callerOf(connect connector) *Caller {
	return NewCaller(invoke.Invoker{Connect: connect}, false, func(err error) error { return err })
}

func TestAMissingTargetIsLookedForOnce(t *testing.T) {
	asked := 0
	err := listNotes(t, callerOf(func(context.Context, bool) (*httpx.Client, error) {
		asked++
		return nil, failure.New(failure.Unauthenticated, "no target")
	}), 20)
	if asked != 1 || err == nil || err.Error() != "20 of 20 lines failed; line 1: no target" {
		t.Errorf("asked %d times, and got %v", asked, err)
	}
}

func TestCircuitBreakerOpensAndCloses(t *testing.T) {
	server, down, requests := servertest.Start(t), true, 0
	c := callerOf(func(context.Context, bool) (*httpx.Client, error) {
		return httpx.InProcess(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if requests++; down {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			server.Owner.ServeHTTP(w, r)
		}), httpx.Options{}), nil
	})
	if err := listNotes(t, c, 100); !failure.Is(err, failure.Partial) || requests < maxRefused || requests > 2*maxRefused {
		t.Errorf("%d requests, and %v", requests, err)
	}
	down, c.until = false, time.Now()
	if err := listNotes(t, c, 5); err != nil {
		t.Error(err)
	}
}
