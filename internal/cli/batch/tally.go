package batch

import (
	"fmt"

	"github.com/calternal/calternal/internal/failure"
)

// tally is what the outcomes add up to.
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

// verdict is the batch's own error; cut is what ended it early, if anything. It
// repeats the first failure, which a filter or a redirection may have hidden.
func (t *tally) verdict(cut error) error {
	doubt := ""
	if t.unknown == 1 {
		doubt = fmt.Sprintf("; the write on line %d may have been applied", t.firstUnknown)
	} else if t.unknown > 1 {
		doubt = fmt.Sprintf("; %d writes may have been applied, the first on line %d", t.unknown, t.firstUnknown)
	}
	switch {
	case cut != nil && t.lines == 0:
		return cut
	case cut != nil:
		// A usage code would promise that nothing was sent.
		code := failure.Failed
		if t.unknown > 0 {
			code = failure.OutcomeUnknown
		} else if failure.Is(cut, failure.Interrupted) {
			code = failure.Interrupted
		}
		return failure.New(code, "%w; no line after line %d was run%s", failure.From(cut), t.last, doubt).
			WithHint("see what became of the lines up to there before you repeat any")
	case t.failed == 0:
		return nil
	}
	counts := fmt.Sprintf("%d of %d lines failed", t.failed, t.lines)
	if t.skipped > 0 {
		counts += fmt.Sprintf(" and %d did not run", t.skipped)
	}
	first := t.firstFailed
	return failure.New(failure.Partial, "%s%s; line %d: %s", counts, doubt, first.Line, first.Failure.Message).
		WithHint("%s", first.Failure.Hint)
}
