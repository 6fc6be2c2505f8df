// Package doctor holds the doctor command, which checks a set-up: file modes,
// certificates, clocks and the differences between two registries.
//
// It changes nothing. Every check ends, whatever it waits on, and one that
// cannot run says why. A check that does not pass names its fix.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/calternal/calternal/internal/failure"
)

// Status is a check's verdict.
type Status string

// The verdicts. A warning is about something that works today.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Finding is the result of one check.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
	// Differences are those of the contract.
	Differences []Difference `json:"differences,omitempty"`
}

// Found formats a finding's detail.
func Found(status Status, format string, args ...any) Finding {
	return Finding{Status: status, Detail: fmt.Sprintf(format, args...)}
}

// WithFix returns a copy of f that says what to do.
func (f Finding) WithFix(format string, args ...any) Finding {
	f.Fix = fmt.Sprintf(format, args...)
	return f
}

// Failure makes a finding of an error. Its fix is the error's hint, if it has one.
func Failure(err error, otherwise string) Finding {
	f := failure.From(err)
	return Finding{Status: Failed, Detail: f.Message, Fix: cmp.Or(f.Hint, otherwise)}
}

// Check is one named check. It may rely on the checks before it having returned.
type Check struct {
	Name string
	Run  func(context.Context) Finding
}

// Run makes the checks in order, and fails only when ctx ends. A check that
// outlasts limit is abandoned, since a read of a file cannot be cancelled, and
// the rest are skipped, since they share its state.
func Run(ctx context.Context, limit time.Duration, checks []Check) ([]Finding, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	findings := make([]Finding, len(checks))
	stuck := ""
	for i, check := range checks {
		if stuck != "" {
			findings[i] = Found(Skipped, "the %s check did not finish", stuck)
		} else {
			done := make(chan Finding, 1)
			go func() { done <- check.Run(ctx) }()
			select {
			case findings[i] = <-done:
			case <-ctx.Done():
			case <-time.After(limit):
				stuck = check.Name
				findings[i] = Found(Failed, "it did not finish in %s", limit).
					WithFix("look for a stalled disk or network, or allow it longer with --timeout")
			}
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		findings[i].Check = check.Name
	}
	return findings, nil
}
