package batch

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/testkit/faultproxy"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func createLine(title string) string {
	return fmt.Sprintf(`{"action":"create_note","input":{"body":{"title":%q}}}`+"\n", title)
}

func createLines(count int) (lines string) {
	for i := range count {
		lines += createLine(fmt.Sprint(i))
	}
	return lines
}

// runAt runs a confirmed batch against the server at url.
func runAt(ctx context.Context, url, token, input string, keepGoing bool) (outcomes []Outcome) {
	client := must(httpx.New(httpx.Options{Server: must(httpx.ParseServer(url)), Token: token}))
	defer client.Close()
	connect := func(context.Context, bool) (*httpx.Client, error) { return client, nil }
	caller := NewCaller(invoke.Invoker{Connect: connect, Confirm: true}, false, func(err error) error { return err })
	b := Batch{Find: invoke.NewSession(registry.Embedded, invoke.Invoker{}).Action, Call: caller.Call, Grouper: caller, KeepGoing: keepGoing}
	_ = b.Run(ctx, strings.NewReader(input), into(&outcomes)) // The outcomes say more.
	return outcomes
}

// inFront serves s behind intercept, which sees each batch request and may answer it.
func inFront(t *testing.T, s *servertest.Server, intercept func(http.ResponseWriter) bool) string {
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/api/v1/batch" || !intercept(w) {
			s.Handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	return front.URL
}

// checkTruthful fails unless each line of createLines that was reported as done is
// stored, and each that was reported as failed or skipped is not.
func checkTruthful(t *testing.T, s *servertest.Server, outcomes []Outcome) (unknown int) {
	t.Helper()
	titles := s.Get("/api/v1/notes?limit=1000").Text("items.#.title")
	for i, o := range outcomes {
		if stored := strings.Contains(titles, fmt.Sprintf(`"%d"`, i)); codeOf(o) == failure.OutcomeUnknown {
			unknown++
		} else if stored != (o.Failure == nil) {
			t.Errorf("line %d: stored is %v, but its failure is %v", o.Line, stored, o.Failure)
		}
	}
	return unknown
}

func TestGroupsGiveTheSameOutcomesAsSingleRequests(t *testing.T) {
	for seed := range uint64(4) {
		random, input := rand.New(rand.NewPCG(seed, 1)), createLines(40)
		for run := range 12 {
			for i := range random.IntN(30) {
				switch rare := random.IntN(40); {
				case run%2 == 0 && rare < 4:
					input += `{"action":"get_note","input":{"path":{"id":"absent"}}}` + "\n"
				case run%2 == 0:
					input += `{"action":"list_notes","input":{"query":{"limit":1000}}}` + "\n"
				case rare == 0:
					input += createLine("0")
				case rare == 1:
					input += `{"action":"create_note"}` + "\n"
				default:
					input += createLine(fmt.Sprint(run, "-", i))
				}
			}
		}
		play := func(hasRoute bool) (summary []string) {
			var batches atomic.Int64
			s := servertest.Start(t)
			url := inFront(t, s, func(w http.ResponseWriter) bool {
				if batches.Add(1); !hasRoute {
					w.WriteHeader(http.StatusNotFound)
				}
				return !hasRoute
			})
			for _, o := range runAt(t.Context(), url, s.Token, input, seed%2 == 0) {
				summary = append(summary, fmt.Sprint(o.Line, codeOf(o), o.Failure, gjson.GetBytes(o.Result, "[title,items.#]")))
			}
			if asked := batches.Load(); asked == 0 || !hasRoute && asked > 1 {
				t.Errorf("seed %d: %d batch requests", seed, asked)
			}
			return summary
		}
		if grouped, single := play(true), play(false); !slices.Equal(grouped, single) {
			t.Errorf("seed %d:\n%q\nwant\n%q", seed, grouped, single)
		}
	}
}

func TestAfterACutEachWriteIsDoneUnsentOrUnknown(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 8 {
		s := servertest.Start(t)
		proxy := must(faultproxy.Start(strings.TrimPrefix(s.URL, "http://"), 0))
		proxy.After(faultproxy.Direction(round%2), 2000+random.Int64N(10000), proxy.Cut)
		outcomes := runAt(t.Context(), proxy.URL(), s.Token, createLines(200), round%4 < 2)
		proxy.Close()
		if unknown := checkTruthful(t, s, outcomes); len(outcomes) != 200 || unknown > maxGroup {
			t.Errorf("round %d: %d outcomes, of which %d are unknown", round, len(outcomes), unknown)
		}
	}
}

func TestReadsSurviveACut(t *testing.T) {
	s := servertest.Start(t)
	proxy := must(faultproxy.Start(strings.TrimPrefix(s.URL, "http://"), time.Millisecond))
	defer proxy.Close()
	proxy.After(faultproxy.Down, 20000, proxy.Cut)
	outcomes := runAt(t.Context(), proxy.URL(), s.Token, strings.Repeat(`{"action":"list_notes"}`+"\n", 1000), false)
	if len(outcomes) != 1000 || slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Failure != nil }) {
		t.Errorf("got %v", outcomes)
	}
}

func TestAnInterruptLetsAGroupOfWritesAnswer(t *testing.T) {
	s := servertest.Start(t)
	ctx, interrupt := context.WithCancel(t.Context())
	url := inFront(t, s, func(http.ResponseWriter) bool { interrupt(); return false })
	outcomes := runAt(ctx, url, s.Token, createLines(200), false)
	if unknown := checkTruthful(t, s, outcomes); unknown > 0 || len(outcomes) == 200 {
		t.Errorf("%d outcomes, of which %d are unknown", len(outcomes), unknown)
	}
	s.Get("/api/v1/notes?limit=1000").Has("items.#", fmt.Sprint(len(outcomes)))
}
