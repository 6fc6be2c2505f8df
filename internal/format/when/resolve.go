package when

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/format/recurrence"
)

// budget bounds the expansion of one rule.
const budget = 200_000

// Schedule is what a Timing means.
type Schedule struct {
	// End is exclusive. An event with no end lasts an hour, or its day.
	Start, End dates.Moment
	// Rule is the value of an RRULE whose first occurrence is Start, or empty.
	Rule string
	// FromCompletion is set if a Task's repeat counts from when it is done.
	FromCompletion bool
}

// Parse reads text that is nothing but a repeat: an RRULE, or words with or without
// their "every", such as "2 weeks" or "mon and thu until 1 june". Unless it says
// otherwise, the repeat starts with its first day from start on, at start's time of day.
// Only a Task's repeat may give a time.
func Parse(text string, start dates.Moment, now time.Time, task bool) (Schedule, error) {
	if strings.Contains(strings.ToUpper(text), "FREQ=") {
		return FromRule(text, start)
	}
	words, err := Split(text)
	if err != nil {
		return Schedule{}, err
	}
	for _, keys := range [][]string{words.Keys, slices.Concat([]string{"every"}, words.Keys)} {
		t := Timing{Now: now, Task: task}
		n, err := t.Scan(keys)
		switch {
		case err != nil:
			return Schedule{}, err
		case n < len(keys) || !t.Repeats():
			continue
		case !task && t.Has(Time|PartOfDay|AllDay|Length):
			return Schedule{}, fmt.Errorf("the repeat %.60q has a time: give that as the start or the end", text)
		}
		if !t.Has(Day) {
			t.date, t.has = start.Date, t.has|Day
		}
		if !start.AllDay && !t.Has(Time|PartOfDay|AllDay) {
			t.start, t.has = clock{at: timeOfDay(dates.Wall(start.Time))}, t.has|Time
		}
		s, err := t.Resolve(NoHabit)
		if err == nil && s.Start.AllDay && s.End.Date != s.Start.Date.AddDays(1) {
			err = errOverBeforeRepeat()
		}
		return s, err
	}
	return Schedule{}, fmt.Errorf("%.60q is not a repeat: write one such as 'weekly', 'every 2 weeks on friday' or 'every month on the 1st'", text)
}

// FromRule returns the Schedule that starts with an RRULE's first occurrence from start on.
func FromRule(rrule string, start dates.Moment) (Schedule, error) {
	rule, err := recurrence.Parse(rrule)
	if err != nil {
		return Schedule{}, err
	}
	loc := start.Time.Location()
	series := recurrence.Series{Rule: rule, Start: start.Wall(), Zone: loc, AllDay: start.AllDay}
	for wall, err := range series.Between(series.Start, time.Time{}, recurrence.NewBudget(budget)) {
		s := Schedule{Start: dates.At(dates.Resolve(wall, loc)), Rule: rule.String()}
		if start.AllDay {
			s.Start = dates.On(dates.DateOf(wall), loc)
		}
		return s, err
	}
	return Schedule{}, fmt.Errorf("the rule %s has no occurrence from %s on", rule, start.Date)
}

func errOverBeforeRepeat() error {
	return errors.New("the series would be over before it repeats: give a longer time after 'for', or a number of times")
}

// On resolves a Timing that names one instant. If it has no day, it is on date.
func (t Timing) On(date dates.Date) (dates.Moment, error) {
	if !t.Has(Day | Days) {
		t.date = date
	}
	s, err := t.Resolve(NoHabit)
	return s.Start, err
}

// Resolve works out the Schedule. With no day, it starts today or on the first day of
// its repeat.
func (t Timing) Resolve(habit Habit) (s Schedule, err error) {
	if err := t.check(); err != nil {
		return s, err
	}
	if !t.instant.IsZero() {
		t.date, t.start = dates.DateOf(t.instant), clock{at: timeOfDay(dates.Wall(t.instant))}
	}
	var start, end time.Duration
	if t.isTimed() {
		if start, end, err = t.clocks(habit); err != nil {
			return s, err
		}
	}
	if t.date, err = t.firstDay(start); err != nil {
		return s, err
	}
	last, err := t.resolveLastDay()
	if err != nil {
		return s, err
	}
	switch {
	case !t.isTimed():
		s.Start = dates.On(t.date, t.Now.Location())
	case dates.DateOf(t.instant) == t.date:
		s.Start = dates.At(t.instant)
	default:
		if s.Start, err = dates.Local(t.date, start, t.Now.Location()); err != nil {
			return s, err
		}
	}
	if !t.Repeats() && t.Has(LastDay|Period) && t.Has(EndTime|Length) && !t.endsOnLastDay {
		t.repeat = repeat{freq: recurrence.Daily, interval: 1} // "monday to wednesday 9am-5pm"
	}
	if t.Repeats() {
		if s.Rule, err = t.series(s.Start, last); err != nil {
			return s, err
		}
		last = dates.Date{}
	}
	s.FromCompletion = t.Has(Completion)
	if s.End, err = t.finish(s.Start, last, end); err == nil && s.End.Date.Year > 9999 {
		err = errors.New("it would end after the year 9999")
	}
	return s, err
}

func (t *Timing) isTimed() bool { return t.Has(Time | PartOfDay) }

// check refuses parts that do not go together.
func (t *Timing) check() error {
	ends := 0
	for _, part := range [...]Part{LastDay, Period, Count} {
		if t.Has(part) {
			ends++
		}
	}
	switch {
	case t.Has(AllDay) && (t.isTimed() || t.Has(Length)):
		return errors.New("the text says both all day and a time: give one of them")
	case t.Has(EndTime) && t.Has(Length):
		return errors.New("the text has both an end and a length: give one of them")
	case t.Has(EndTime) && !t.Has(Time):
		return errors.New("the text has a time to end but none to start: add one, as in 'friday 6pm to sunday 2pm'")
	case ends > 1, t.endsOnLastDay && t.Repeats():
		return errors.New("the text says twice when it ends: give one of them")
	case t.Repeats() && t.onDate && t.counted:
		return errors.New("the span could say when the series starts or how long it lasts: write 'starting 11 jan for 6 weeks'")
	case t.Task && (t.Has(EndTime) || !t.Repeats() && ends > 0):
		return errors.New("a Task is due on one day or at one time: give that alone, or add an event instead")
	case t.Has(Completion) && !t.Task:
		return errors.New("only a Task can repeat from completion")
	case t.Repeats() && t.freq < recurrence.Daily && !t.isTimed():
		return errors.New("a repeat within a day needs a time to start from: add one, such as 8am")
	}
	return nil
}

// firstDay returns the day of the start. For a series that is its rule's first, since
// any other would be an extra occurrence.
func (t *Timing) firstDay(start time.Duration) (dates.Date, error) {
	from := cmp.Or(t.date, t.today())
	if !t.Repeats() && !t.Has(Days) {
		return from, nil
	}
	r := t.repeat
	if !t.Repeats() {
		if r.freq, r.interval = recurrence.Weekly, 1; len(r.ordinals) > 0 {
			r.freq = recurrence.Monthly
		}
		if len(r.weekdays)+len(r.ordinals) > 1 {
			return from, errors.New("the text names several days, or a day of any month: give one date, or start with 'every' to repeat")
		}
	} else if t.Task && t.Has(Time|PartOfDay) && !t.Has(Day) && start < timeOfDay(dates.Wall(t.Now)) && t.freq >= recurrence.Daily {
		from = from.AddDays(1) // A new Task should not start out overdue.
	}
	rule, err := r.rule(1)
	if err != nil || t.Repeats() && t.freq < recurrence.Daily {
		return from, err
	}
	for wall, err := range (recurrence.Series{Rule: rule, Start: from.Wall(), AllDay: true}).Between(from.Wall(), time.Time{}, recurrence.NewBudget(budget)) {
		if first := dates.DateOf(wall); err == nil && (t.Repeats() && (!t.onDate || t.Has(LastDay)) || !t.Has(Day) || first == from) {
			return first, nil
		}
		break
	}
	return from, errors.New("the text says when twice, with days that differ: give one of them")
}

// resolveLastDay returns the day that ends a range or a series. One with no week or
// year of its own is the first that is not before the start.
func (t *Timing) resolveLastDay() (dates.Date, error) {
	if !t.Has(LastDay) {
		return dates.Date{}, nil
	}
	last, _, err := dates.ScanDay(t.lastDay, t.today())
	_, isWeekday := dates.Weekday(t.lastDay[0])
	switch {
	case err != nil:
	case isWeekday && len(t.lastDay) == 1:
		if last = t.date.Next(last.Wall().Weekday()); last == t.date && !t.endsOnLastDay && t.Has(Day|Days) {
			last = last.AddDays(7)
		}
	case last.Compare(t.date) < 0 && (isYearless(t.lastDay) || t.lastDay[0] == "the"):
		last, _, err = dates.ScanDay(t.lastDay, t.date)
		if far := t.today().AddDays(300); err == nil && (t.yearless && t.date.Compare(far) > 0 || last.Compare(t.date.AddDays(300)) > 0) {
			err = fmt.Errorf("the year of %q is not clear: give both dates with their years", strings.Join(t.lastDay, " "))
		}
	case t.yearless && !t.Repeats():
		// In "8 jan to 15 jan 2030" the year is that of both.
		for year := (dates.Span{Months: 12}); year.After(t.date).Compare(last) <= 0; {
			t.date = year.After(t.date)
		}
	}
	if err == nil && last.Compare(t.date) < 0 {
		err = fmt.Errorf("it would end on %s, before it starts on %s: give a later day for the end", last, t.date)
	}
	return last, err
}

// series returns the rule of a series that begins at start. A period such as "for 6
// weeks" is the series' own, unless it is over before the second occurrence.
func (t *Timing) series(start dates.Moment, last dates.Date) (string, error) {
	r := t.repeat
	if r.freq == recurrence.Monthly && len(r.weekdays) == 0 && slices.Equal(r.ordinals, []int{start.Date.Day}) && start.Date.Day > 28 {
		r.ordinals = nil
	}
	rule, err := r.rule(r.interval)
	if err != nil {
		return "", err
	}
	wall := start.Wall()
	if !t.Has(Completion) {
		rule = rule.KeepingShortMonths(wall)
	}
	occurrences := func(before time.Time) (n int) {
		for _, failed := range (recurrence.Series{Rule: rule, Start: wall, AllDay: start.AllDay}).Between(wall, before, recurrence.NewBudget(budget)) {
			if n++; failed != nil {
				err = errors.New("the series is too long to count: give its last day after 'until'")
			}
		}
		return n
	}
	switch {
	case t.Has(Count):
		rule.Count = t.count
	case t.Has(Period):
		over := t.period.After(start.Date).Wall().Add(timeOfDay(wall))
		if start.AllDay && !t.Task && occurrences(over.Add(day)) == 1 {
			return rule.String(), err
		}
		if rule.Count, t.has = occurrences(over), t.has&^Period; rule.Count == 1 {
			return "", errOverBeforeRepeat()
		}
	case t.Has(LastDay) && t.Has(Repeat|Days) && t.freq > recurrence.Daily && occurrences(last.AddDays(1).Wall()) == 1:
		return "", fmt.Errorf("the series would end on %s, before it repeats: give a later day, or write 'every mon-fri' for weekdays", last)
	case t.Has(LastDay) && start.AllDay:
		rule.Until = recurrence.Until{Form: recurrence.UntilDate, Time: last.Wall()}
	case t.Has(LastDay):
		rule.Until = recurrence.Until{Form: recurrence.UntilUTC, Time: last.AddDays(1).Start(t.Now.Location()).Add(-time.Second).UTC()}
	}
	return rule.String(), err
}

// finish returns the exclusive end. One that is earlier on the clock is on the next day.
func (t *Timing) finish(start dates.Moment, last dates.Date, end time.Duration) (dates.Moment, error) {
	loc, begin := t.Now.Location(), timeOfDay(dates.Wall(start.Time))
	switch {
	case start.AllDay && t.Has(Length) && t.length%day != 0:
		return start, fmt.Errorf("a length of %s needs a time to start from: add one, such as 10:00", dates.FormatOffset(t.length))
	case start.AllDay && !last.IsZero():
		return dates.On(last.AddDays(1), loc), nil
	case start.AllDay && t.Has(Period):
		return dates.On(t.period.After(start.Date), loc), nil
	case start.AllDay:
		return dates.On(start.Date.AddDays(max(1, int(t.length/day))), loc), nil
	case t.endsOnLastDay && t.end.midnight:
		return dates.Local(last.AddDays(1), 0, loc)
	case t.endsOnLastDay && (last != start.Date || end > begin):
		return dates.Local(last, end, loc)
	case !last.IsZero() && !t.endsOnLastDay:
		return start, errors.New("the range has one time: give both, as in 'friday 6pm to sunday 2pm', or neither")
	case t.Has(Period):
		return dates.Local(t.period.After(start.Date), begin, loc)
	case !t.Has(EndTime):
		return dates.At(start.Time.Add(cmp.Or(t.length, time.Hour))), nil
	case end >= begin:
		return dates.Local(start.Date, end, loc)
	case t.endsOnLastDay, end+day-begin > halfDay && t.end.form != twelve:
		// "11:00-1:00" is as likely to mean lunch as fourteen hours.
		return start, errors.New("the end is before the start: use am and pm or the 24-hour clock, or a length such as 'for 14h'")
	case end+day-begin > 18*time.Hour:
		return start, errors.New("the end is before the start: give its day too, as in 'friday 6pm to saturday 4pm'")
	}
	return dates.Local(start.Date.AddDays(1), end, loc)
}
