package events

import (
	"slices"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/format/recurrence"
	"github.com/calternal/calternal/internal/server/fault"
)

// Split divides a series into the part before the occurrence at original, and a new
// series of that occurrence and the following. Together they have the same occurrences
// as e, each with its own changes. original must be later than e's start.
func (e Event) Split(original time.Time) (before, following Event, err error) {
	before, following = e, Event{Calendar: e.Calendar, Content: e.Content}
	following.Timing = e.Planned(original)
	isEarlier := func(wall time.Time) bool { return wall.Before(original) }
	before.RDates, following.RDates = partition(e.RDates, isEarlier)
	before.ExDates, following.ExDates = partition(e.ExDates, isEarlier)
	before.Overrides, following.Overrides = partition(e.Overrides, func(o Override) bool { return isEarlier(o.Original) })
	// An earlier override of "this and the following" goes on in the new series.
	for _, o := range slices.Backward(before.Overrides) {
		if !o.Following {
			continue
		}
		own := e.At(original)
		if len(following.Overrides) > 0 && following.Overrides[0].Original.Equal(original) {
			if following.Overrides[0].Following {
				break
			}
			following.Overrides = following.Overrides[1:]
		}
		following.Overrides = slices.Insert(following.Overrides, 0, Override{Original: original, Details: e.Unchanged(original), Following: true})
		if !own.equal(e.Unchanged(original)) {
			if err := following.Change(original, own); err != nil {
				return before, following, err
			}
		}
		break
	}
	if e.Rule == "" {
		return before, following, nil
	}
	s, err := newExpander(workBudget).series(&e.Content)
	if err != nil {
		return before, following, err
	}
	// Only a COUNT needs the earlier occurrences.
	rule, from, onRule := s.rule.Rule, original, false
	if rule.Count > 0 {
		from = time.Time{}
	}
	for wall, err := range s.rule.Between(from, original.Add(time.Second), s.budget) {
		if err != nil {
			return before, following, e.budgetFault(err)
		}
		if onRule = wall.Equal(original); !onRule {
			rule.Count--
		}
	}
	if !onRule {
		return before, following, fault.Invalidf("that occurrence of %q is not one of its rule's, so no series can start with it", e.Title).
			Hint("change it alone, and the following from the next one")
	}
	following.Rule = rule.String()
	rule.Count, rule.Until = 0, recurrence.Until{Form: recurrence.UntilFloating, Time: original.Add(-time.Second)}
	if e.AllDay {
		rule.Until = recurrence.Until{Form: recurrence.UntilDate, Time: original.Add(-Day)}
	} else if !e.Floating() {
		rule.Until = recurrence.Until{Form: recurrence.UntilUTC, Time: dates.Resolve(original, s.rule.Zone).Add(-time.Second).UTC()}
	}
	before.Rule = rule.String()
	return before, following, nil
}

// partition divides sorted values after the last that isEarlier holds for.
func partition[T any](sorted []T, isEarlier func(T) bool) (earlier, later []T) {
	at := 0
	for at < len(sorted) && isEarlier(sorted[at]) {
		at++
	}
	return slices.Clone(sorted[:at]), slices.Clone(sorted[at:])
}
