package recurrence

import (
	"math"
	"time"
)

// expansion is one expansion of a series over a window.
type expansion struct {
	Series
	budget *Budget
	filter dayFilter
	clock  clock

	// from and to bound the rest of the window. Every occurrence before from has been
	// yielded.
	from, to int64
	certain  int64 // the last time that needs no check against UNTIL
	left     int64 // occurrences that COUNT still allows
}

func newExpansion(s Series, from, to time.Time, budget *Budget) expansion {
	r := &s.Rule
	w := expansion{Series: s, budget: budget, filter: newDayFilter(r, s.Start), from: s.Start.Unix(), left: math.MaxInt64}
	sure, last := s.until()
	w.certain, w.to = sure, min(last+1, endOfTime)
	if !from.IsZero() {
		w.from = max(w.from, roundUp(from))
	}
	if !to.IsZero() {
		w.to = min(w.to, roundUp(to))
	}
	if r.Count > 0 {
		w.left = int64(r.Count)
	}
	w.clock = clock{1, 1, 1}
	if !s.AllDay {
		h, m, sec := s.Start.Clock()
		w.clock = clock{
			newClockSet(r.hours, r.Freq <= Hourly, h),
			newClockSet(r.minutes, r.Freq <= Minutely, m),
			newClockSet(r.seconds, r.Freq == Secondly, sec),
		}
	}
	return w
}

func roundUp(t time.Time) int64 { return t.Add(time.Second - 1).Unix() }

// run yields the window's occurrences. It reports false if the budget ran out.
func (w *expansion) run(yield func(int64) bool) bool {
	if w.from >= w.to {
		return true
	}
	r := &w.Rule
	var dateBuffer [32]int32
	var pickBuffer [8]int32
	dates, picked := dateBuffer[:0], pickBuffer[:0]
	interval := int64(r.interval)
	first, last := r.periodOf(w.Start.Unix()), r.periodOf(w.to-1)
	// target is the last of the series' periods to begin by the window's start.
	target := first + (r.periodOf(w.from)-first)/interval*interval
	if r.skip == skipForward {
		// The period before may have moved a date into this one.
		target = max(first, target-interval)
	}
	period := first
	if r.Count == 0 {
		period = target
	}
	for period <= last && w.left > 0 {
		within := r.datesOf(period)
		times, begins, resume := w.narrow(period, within)
		w.from = max(w.from, begins)
		if resume > begins {
			if !w.budget.spend(1) {
				return false
			}
			period += (r.periodOf(resume) - period + interval - 1) / interval * interval
			continue
		}
		var steps int
		dates, steps = w.matchingDates(dates[:0], within)
		if !w.budget.spend(1 + steps + len(r.positions)) {
			return false
		}
		set := candidates{dates: dates, clock: times}
		if r.positions != nil {
			picked = pick(picked[:0], r.positions, set.len())
			set.picked = picked
		}
		if more, withinBudget := w.emit(&set, yield); !more {
			return withinBudget
		}
		period += interval
		if period < target && w.uniform() {
			w.left -= (target - period) / interval * int64(set.len())
			period = target
		}
	}
	return true
}

// uniform reports whether all periods hold equally many occurrences, so that
// COUNT can be kept without visiting them.
func (w *expansion) uniform() bool {
	r := &w.Rule
	return r.byWeekdayAlone() && (r.Freq == Weekly || r.Freq == Daily && r.weekdays == nil)
}

// narrow returns a period's times of day and its beginning. If the rule
// excludes a period shorter than a day, resume is the next time worth trying.
func (w *expansion) narrow(period int64, within span) (times clock, begins, resume int64) {
	r, midnight := &w.Rule, within.first*day
	if r.Freq >= Daily {
		return w.clock, midnight, midnight
	}
	times, begins = w.clock, period*r.Freq.unit()
	since := begins - midnight
	times.hours &= 1 << (since / hour)
	if r.Freq <= Minutely {
		times.minutes &= 1 << (since / minute % 60)
	}
	if r.Freq == Secondly {
		times.seconds &= 1 << (since % 60)
	}
	switch days := w.filter.skip(r, within.first, within); {
	case days > 0:
		return times, begins, midnight + days*day
	case times.hours == 0:
		return times, begins, begins - since%hour + hour
	case times.minutes == 0:
		return times, begins, begins - since%minute + minute
	}
	return times, begins, begins
}

// matchingDates appends the period's dates that match the rule, and counts the dates
// tested.
func (w *expansion) matchingDates(dates []int32, period span) (_ []int32, steps int) {
	r, try := &w.Rule, period
	// Only COUNT and BYSETPOS depend on dates outside the window.
	if r.Count == 0 && r.positions == nil {
		try = span{max(try.first, floorDiv(w.from, day)), min(try.end, floorDiv(w.to-1, day)+1)}
	}
	for date := try.first; date < try.end; steps++ {
		skip := w.filter.skip(r, date, period)
		if skip == 0 {
			dates = append(dates, int32(date))
		}
		date += max(skip, 1)
	}
	if r.skip != "" {
		dates = w.filter.addSkipped(r, dates, period)
	}
	return dates, steps
}

// emit counts the candidates before the window and yields those inside it. It
// reports whether to continue, and whether the budget was enough.
func (w *expansion) emit(set *candidates, yield func(int64) bool) (more, withinBudget bool) {
	i := set.before(w.from)
	if w.Rule.Count > 0 {
		w.left -= int64(i - set.before(w.Start.Unix()))
	}
	for total := set.len(); i < total && w.left > 0; i++ {
		at := set.at(i)
		if at >= w.to {
			return false, true
		}
		w.from = at
		if !w.budget.spend(1) {
			return false, false
		}
		w.left--
		w.from++
		if (at <= w.certain || w.allows(at)) && !yield(at) {
			return false, true
		}
	}
	return true, true
}
