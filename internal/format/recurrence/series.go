package recurrence

import (
	"errors"
	"iter"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
)

// ErrBudget ends an expansion that has used up its Budget.
var ErrBudget = errors.New("the recurrence rule takes too much work to expand")

// Budget bounds the work of the expansions that share it. A step is one
// period, day or occurrence looked at, and takes some tens of nanoseconds.
type Budget struct{ left int }

// NewBudget returns a Budget of so many steps.
func NewBudget(steps int) *Budget { return &Budget{steps} }

func (b *Budget) spend(steps int) bool {
	b.left -= steps
	return b.left >= 0
}

// Series is a rule with the start that supplies whatever the rule leaves out.
// The start is an occurrence only if it fits the rule; an event, which always
// happens at its start, adds that one itself.
type Series struct {
	Rule   Rule
	Start  time.Time      // floating
	Zone   *time.Location // only to compare with a UTC UNTIL; nil means UTC
	AllDay bool           // occurrences are midnights, whatever the rule says of times
}

// Between yields in order the floating starts in [from, to). A zero from or to
// leaves that side open. If the budget runs out, the last pair holds ErrBudget
// and a time: every occurrence before that time has been yielded.
func (s Series) Between(from, to time.Time, budget *Budget) iter.Seq2[time.Time, error] {
	return func(yield func(time.Time, error) bool) {
		w := newExpansion(s, from, to, budget)
		if !w.run(func(at int64) bool { return yield(floating(at), nil) }) {
			yield(floating(w.from), ErrBudget)
		}
	}
}

// End returns a floating time after which no occurrence starts, never before
// Start. It reports false for an endless series, and for one whose COUNT the
// budget cannot reach.
func (s Series) End(budget *Budget) (time.Time, bool) {
	if s.Rule.Count > 0 {
		last := s.Start.Unix()
		w := newExpansion(s, time.Time{}, time.Time{}, budget)
		if w.run(func(at int64) bool { last = at; return true }) {
			return floating(last), true
		}
	}
	if s.Rule.Until.Form == Forever {
		return time.Time{}, false
	}
	_, last := s.until()
	return floating(max(last, s.Start.Unix())), true
}

// until returns the last floating second that UNTIL certainly allows, and the last
// that it may allow. They differ only near a change of UTC offset, where wall
// clocks are out of order; allows decides for the times between them.
func (s *Series) until() (sure, last int64) {
	until := s.Rule.Until
	at := until.Time.Unix()
	switch {
	case until.Form == Forever:
		return endOfTime, endOfTime
	case until.Form == UntilDate:
		at += day - 1
	case until.Form == UntilUTC && s.Zone != nil && !s.AllDay:
		_, before := until.Time.Add(-24 * time.Hour).In(s.Zone).Zone()
		_, after := until.Time.Add(24 * time.Hour).In(s.Zone).Zone()
		return at + int64(min(before, after)), at + int64(max(before, after))
	}
	return at, at
}

func (s *Series) allows(at int64) bool {
	return !dates.Resolve(floating(at), s.Zone).After(s.Rule.Until.Time)
}

func floating(seconds int64) time.Time { return time.Unix(seconds, 0).UTC() }
