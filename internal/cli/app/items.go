package app

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/failure"
)

// AtLeast requires the named arguments, and allows more.
func AtLeast(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		return Args(names...)(cmd, args[:min(len(args), len(names))])
	}
}

// Problem is the failure of one item among several, as a result lists it.
type Problem struct {
	Code    failure.Code `json:"code"`
	Message string       `json:"message"`
	Hint    string       `json:"hint"`
}

// ProblemOf describes err.
func ProblemOf(err error) *Problem {
	f := failure.From(err)
	return &Problem{f.Code, f.Message, f.Hint}
}

// IsItemSpecific reports whether the failure concerns only this item, so that the
// next one may succeed.
func (p *Problem) IsItemSpecific() bool {
	return slices.Contains([]failure.Code{failure.NotFound, failure.Conflict, failure.InvalidInput}, p.Code)
}

// Step is the outcome of a Batch for one argument, or its plan in a dry run.
type Step interface {
	// Line describes the step for a person, and reports whether it failed.
	Line() (text string, failed bool)
}

// Batch is one change, to be made to each of a command's arguments.
type Batch[S Step] struct {
	// Noun is what the arguments are, in the plural.
	Noun   string
	Change func(argument string) (S, error)
	Failed func(argument string, problem *Problem) S
	// Quiet prints the lines of successful changes on a terminal's stderr, not on
	// stdout.
	Quiet bool
}

// Run makes the changes and prints their steps. With one argument, it returns that
// argument's error. With several, it lists each failure and continues, and the
// exit code is 8. An interrupt or an unknown outcome stops it.
func (b Batch[S]) Run(a *App, arguments []string) error {
	var steps []S
	var outcome error
	failed := 0
	for _, argument := range arguments {
		done, err := b.Change(argument)
		if err == nil {
			steps = append(steps, done)
			continue
		}
		problem := ProblemOf(err)
		if len(arguments) == 1 || len(steps) == 0 && !problem.IsItemSpecific() {
			return err
		}
		steps = append(steps, b.Failed(argument, problem))
		if problem.Code == failure.Interrupted || problem.Code == failure.OutcomeUnknown {
			outcome = err
			break
		}
		failed++
		outcome = failure.New(failure.Partial, "%d of %d %s failed", failed, len(arguments), b.Noun).
			WithHint("mend those, and name only them next time")
	}
	if err := b.print(a, steps); outcome == nil {
		return err
	}
	return outcome
}

func (b Batch[S]) print(a *App, steps []S) error {
	p := a.Printer()
	if p.Machine() {
		err := p.Value(struct {
			DryRun bool `json:"dry_run,omitempty"`
			Items  []S  `json:"items"`
		}{a.DryRun, steps}, nil)
		if err != nil && !a.DryRun {
			// A usage code would promise that nothing was sent.
			return failure.New(failure.Failed, "the change was applied, but its result cannot be shown: %w", err).WithHint("do not run it again")
		}
		return err
	}
	var result []byte
	for _, step := range steps {
		switch line, failed := step.Line(); {
		case failed:
			p.Notice("failed: %s", line)
		case a.DryRun:
			result = append(result, "would be "+line+"\n"...)
		case b.Quiet:
			p.Chatter("%s", line)
		default:
			result = append(result, line+"\n"...)
		}
	}
	return WriteText(a.Stdout, string(result))
}
