package batch

import (
	"fmt"

	"github.com/calternal/calternal/internal/failure"
)

// tally counts the outcomes of a batch.
type tally struct {
	lines, failed, skipped, unknown int
	last, firstUnknown              int // line numbers
	firstFailed                     Outcome
}

func (t *tally) add(o Outcome) {
	t.lines++
	t.last = o.Line
	switch {
	case o.Failure == nil:
		return
	case o.Failure.Code == Skipped:
		t.skipped++
		return
	case o.Failure.Code == failure.OutcomeUnknown:
		if t.unknown++; t.unknown == 1 {
			t.firstUnknown = o.Line
		}
	}
	if t.failed++; t.failed == 1 {
		t.firstFailed = o
	}
}

// err returns the batch's own error. stopErr is what ended it early, if anything.
// The message repeats the first failure, which a filter or a redirection may have
// hidden.
func (t *tally) err(stopErr error) error {
	unknownNote := ""
	if t.unknown == 1 {
		unknownNote = fmt.Sprintf("; the write on line %d may have been applied", t.firstUnknown)
	} else if t.unknown > 1 {
		unknownNote = fmt.Sprintf("; %d writes may have been applied, the first on line %d", t.unknown, t.firstUnknown)
	}
	switch {
	case stopErr != nil && t.lines == 0:
		return stopErr
	case stopErr != nil:
		// A usage code would promise that nothing was sent.
		code := failure.Failed
		if t.unknown > 0 {
			code = failure.OutcomeUnknown
		} else if failure.Is(stopErr, failure.Interrupted) {
			code = failure.Interrupted
		}
		return failure.New(code, "%w; no line after line %d was run%s", failure.From(stopErr), t.last, unknownNote).
			WithHint("see what became of the lines up to there before you repeat any")
	case t.failed == 0:
		return nil
	}
	counts := fmt.Sprintf("%d of %d lines failed", t.failed, t.lines)
	if t.skipped > 0 {
		counts += fmt.Sprintf(" and %d did not run", t.skipped)
	}
	first := t.firstFailed
	return failure.New(failure.Partial, "%s%s; line %d: %s", counts, unknownNote, first.Line, first.Failure.Message).
		WithHint("%s", first.Failure.Hint)
}
