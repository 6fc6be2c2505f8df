package recurrence

import (
	"math/bits"
	"slices"
	"time"
)

// unit returns the seconds in one period of a daily or shorter rule.
func (f Frequency) unit() int64 { return [...]int64{0, 1, minute, hour, day}[f] }

// periodOf numbers the period that holds a time; the next period has the next
// number. With BYWEEKNO a year is its whole weeks, so that the week around
// New Year belongs to one year.
func (r *Rule) periodOf(at int64) int64 {
	if r.Freq <= Daily {
		return floorDiv(at, r.Freq.unit())
	}
	date := floorDiv(at, day)
	switch {
	case r.Freq == Weekly:
		return floorDiv(r.weekOf(date), 7)
	case r.Freq == Monthly:
		year, month, _ := floating(at).Date()
		return int64(year)*12 + int64(month) - 1
	case r.weeks != nil:
		return int64(floating((r.weekOf(date) + 3) * day).Year())
	}
	return int64(floating(at).Year())
}

// datesOf returns the dates that a period touches.
func (r *Rule) datesOf(period int64) span {
	n := int(period)
	switch {
	case r.Freq <= Daily:
		date := floorDiv(period*r.Freq.unit(), day)
		return span{date, date + 1}
	case r.Freq == Weekly:
		first := r.weekOf(period*7 + 6)
		return span{first, first + 7}
	case r.Freq == Monthly:
		return span{dateOf(0, time.Month(n+1), 1), dateOf(0, time.Month(n+2), 1)}
	case r.weeks != nil:
		return span{r.weekOne(n), r.weekOne(n + 1)}
	}
	return span{dateOf(n, time.January, 1), dateOf(n+1, time.January, 1)}
}

// clockSet is a set of hours, minutes or seconds, one bit each.
type clockSet uint64

// newClockSet returns a BY part's values. If the part is absent, it returns every
// value where the part would limit the periods, and the start's value where it
// would expand them.
func newClockSet(part []int, limits bool, start int) clockSet {
	const all = 1<<60 - 1 // floating time has no leap second
	switch {
	case part == nil && limits:
		return all
	case part == nil:
		return 1 << start
	}
	var set clockSet
	for _, n := range part {
		set |= 1 << n
	}
	return set & all
}

func (c clockSet) len() int { return bits.OnesCount64(uint64(c)) }

// digit treats i as a number in base c.len(). It returns the member of the set that
// the last digit selects, and the remaining digits.
func (c clockSet) digit(i int) (member int64, rest int) {
	if n := c.len(); n > 1 {
		for range i % n {
			c &= c - 1
		}
		i /= n
	}
	return int64(bits.TrailingZeros64(uint64(c))), i
}

// clock is the times of day that combine its hours, minutes and seconds.
type clock struct{ hours, minutes, seconds clockSet }

// candidates is one period's occurrences in order: every date at every time,
// or those that BYSETPOS picked. They are indexed and never listed, so a year
// of seconds costs no more to count or to skip than a year of days.
type candidates struct {
	dates []int32
	clock
	picked []int32 // nil for all
}

func (c *candidates) len() int {
	if c.picked != nil {
		return len(c.picked)
	}
	return len(c.dates) * c.hours.len() * c.minutes.len() * c.seconds.len()
}

func (c *candidates) at(i int) int64 {
	if c.picked != nil {
		i = int(c.picked[i])
	}
	s, i := c.seconds.digit(i)
	m, i := c.minutes.digit(i)
	h, i := c.hours.digit(i)
	return int64(c.dates[i])*day + h*hour + m*minute + s
}

// before returns how many candidates precede a time.
func (c *candidates) before(at int64) int {
	low, high := 0, c.len()
	for low < high {
		if middle := (low + high) / 2; c.at(middle) < at {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// pick appends to buffer the indexes that BYSETPOS names among total.
func pick(buffer []int32, positions []int, total int) []int32 {
	for _, position := range positions {
		i := position - 1
		if position < 0 {
			i = total + position
		}
		if i >= 0 && i < total {
			buffer = append(buffer, int32(i))
		}
	}
	slices.Sort(buffer)
	return slices.Compact(buffer)
}
