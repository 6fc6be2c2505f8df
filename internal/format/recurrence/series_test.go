package recurrence

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
)

const stamp = "20060102T150405"

// wall reads a date or a date and time, as a rule spells them.
func wall(t testing.TB, text string) time.Time {
	t.Helper()
	if text == "" {
		return time.Time{}
	}
	until, err := parseUntil(text)
	if err != nil {
		t.Fatal(text, err)
	}
	return until.Time
}

func series(t testing.TB, text, start, zone string) Series {
	t.Helper()
	rule, err := Parse(text)
	if err != nil {
		t.Fatal(text, err)
	}
	loc, err := dates.Zone(zone)
	if err != nil {
		t.Fatal(err)
	}
	return Series{Rule: rule, Start: wall(t, start), Zone: loc, AllDay: len(start) == 8}
}

func collect(s Series, from, to time.Time, steps int) (found []time.Time, stopped time.Time, err error) {
	for at, err := range s.Between(from, to, NewBudget(steps)) {
		if err != nil {
			return found, at, err
		}
		found = append(found, at)
	}
	return found, stopped, nil
}

// instants returns the window's occurrences in UTC.
func instants(t testing.TB, s Series, from, to string, steps int) string {
	t.Helper()
	found, _, err := collect(s, wall(t, from), wall(t, to), steps)
	if err != nil {
		t.Errorf("%s: %v", s.Rule, err)
	}
	texts := make([]string, len(found))
	for i, at := range found {
		texts[i] = dates.Resolve(at, s.Zone).UTC().Format(stamp)
	}
	return strings.Join(texts, " ")
}

func TestWholeSeries(t *testing.T) {
	const newYork = "America/New_York"
	for _, c := range []struct{ name, rule, start, zone, want string }{
		{"a gap counts", "FREQ=DAILY;COUNT=3", "20270313T023000", newYork, "20270313T073000 20270314T073000 20270315T063000"},
		{"a fold is the first", "FREQ=DAILY;COUNT=3", "20271106T013000", newYork, "20271106T053000 20271107T053000 20271108T063000"},
		{"a half-hour gap", "FREQ=DAILY;COUNT=3", "20271002T021500", "Australia/Lord_Howe", "20271001T154500 20271002T154500 20271003T151500"},
		{"the hour is kept", "FREQ=WEEKLY;COUNT=2", "20261020T090000", "W. Europe Standard Time", "20261020T070000 20261027T080000"},
		{"missing dates do not count", "FREQ=MONTHLY;COUNT=3", "20270131", "UTC", "20270131T000000 20270331T000000 20270531T000000"},
		{"2100 has no leap day", "FREQ=YEARLY;COUNT=2", "20960229", "UTC", "20960229T000000 21040229T000000"},
		{"before 1970", "FREQ=WEEKLY;INTERVAL=2;BYDAY=SU,MO;COUNT=3", "19691222", "UTC", "19691222T000000 19691228T000000 19700105T000000"},
		{"until a date", "FREQ=DAILY;UNTIL=20270102", "20270101T230000", newYork, "20270102T040000 20270103T040000"},
		{"until a wall clock", "FREQ=DAILY;UNTIL=20270102T090000", "20270101T090000", newYork, "20270101T140000 20270102T140000"},
		{"until an instant", "FREQ=DAILY;UNTIL=20270102T135959Z", "20270101T090000", newYork, "20270101T140000"},
		{"until inside a gap", "FREQ=DAILY;UNTIL=20270314T071500Z", "20270313T023000", newYork, "20270313T073000"},
		{"until inside a fold", "FREQ=DAILY;UNTIL=20271107T061500Z", "20271106T013000", newYork, "20271106T053000 20271107T053000"},
		{"dates have no hours", "FREQ=DAILY;BYHOUR=9,17;COUNT=2", "20270101", "UTC", "20270101T000000 20270102T000000"},
		{"time ends", "FREQ=YEARLY", "99990101", "UTC", "99990101T000000"},
	} {
		s := series(t, c.rule, c.start, c.zone)
		if got := instants(t, s, "", "", 1000); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestCostDoesNotGrowWithAge(t *testing.T) {
	for _, rule := range []string{
		"FREQ=DAILY", "FREQ=DAILY;COUNT=1000000", "FREQ=WEEKLY;BYDAY=MO,FR;COUNT=100000", "FREQ=MONTHLY;BYDAY=1FR",
		"FREQ=YEARLY", "FREQ=SECONDLY;INTERVAL=86400",
	} {
		if got := instants(t, series(t, rule, "17000101T090000", "UTC"), "20270101", "20270102", 20); got != "20270101T090000" {
			t.Errorf("%s: got %s", rule, got)
		}
	}
}

func TestARuleWithNoOccurrencesEnds(t *testing.T) {
	for _, rule := range []string{"FREQ=SECONDLY;BYMONTH=2;BYMONTHDAY=30", "FREQ=MINUTELY;INTERVAL=2;BYMINUTE=1", "FREQ=DAILY;BYSETPOS=2;COUNT=1"} {
		s := series(t, rule, "20270101T090000", "UTC")
		if found, _, err := collect(s, time.Time{}, time.Time{}, 10_000); len(found) > 0 || !errors.Is(err, ErrBudget) {
			t.Errorf("%s: %v, %v", rule, found, err)
		}
		if end, ok := s.End(NewBudget(10_000)); ok {
			t.Errorf("%s ends at %v", rule, end)
		}
	}
}

func TestParse(t *testing.T) {
	rule, err := Parse(" rrule:byday=su, mo,MO;freq=weekly;Interval=1;wkst=su;X-NAME=1;\r\n")
	if want := "FREQ=WEEKLY;BYDAY=MO,SU;WKST=SU"; err != nil || rule.String() != want {
		t.Errorf("got %s, %v; want %s", rule, err, want)
	}
	for text, words := range map[string]string{
		"": "needs a frequency", "weekly": "FREQ=WEEKLY", "FREQ=DAILY;FREQ=DAILY": "twice", "FREQ=DAILY;COUNT=0": "from 1",
		"FREQ=DAILY;UNTIL=20270230": "such as", "FREQ=MONTHLY;BYMONTHDAY=0": "from the end", "FREQ=DAILY;BYDAY=": "use MO",
		"FREQ=WEEKLY;BYDAY=2MO": "only with", "RSCALE=HEBREW;FREQ=YEARLY": "RSCALE", strings.Repeat(";", maxRuleBytes+1): "longer",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%.40q: got %v, want %q", text, err, words)
		}
	}
}

// checkWindows checks that skipping ahead, resuming and End all agree with a plain
// expansion from the start.
func checkWindows(t *testing.T, s Series, to time.Time, seed int) {
	t.Helper()
	const steps = 5000
	all, stopped, err := collect(s, time.Time{}, to, steps)
	if err != nil {
		to = stopped
	}
	for i := 1; i < len(all); i++ {
		if !all[i].After(all[i-1]) {
			t.Fatalf("%s from %v: %v follows %v", s.Rule, s.Start, all[i], all[i-1])
		}
	}
	if len(all) == 0 {
		return
	}
	if end, ok := s.End(NewBudget(steps)); all[0].Before(s.Start) || ok && end.Before(all[len(all)-1]) {
		t.Fatalf("%s from %v to %v: has %v to %v", s.Rule, s.Start, end, all[0], all[len(all)-1])
	}
	skipped := seed % len(all)
	from := all[skipped].Add(time.Millisecond)
	got, stopped, err := collect(s, from, to, seed%200)
	if err != nil {
		rest, _, _ := collect(s, stopped, to, 2*steps)
		got = append(got, rest...)
	}
	if want := all[skipped+1:]; !slices.Equal(got, want) {
		t.Fatalf("%s from %v, after %v: got %d occurrences, want %d", s.Rule, s.Start, from, len(got), len(want))
	}
}

func FuzzRule(f *testing.F) {
	for i, c := range randomCases(40) {
		f.Add(c.Rule, wall(f, c.Start).Unix(), uint16(i*37))
	}
	f.Add("FREQ=YEARLY;BYWEEKNO=1,-1;BYSETPOS=-1;INTERVAL=2147483647", int64(-1), uint16(0))
	f.Fuzz(func(t *testing.T, text string, start int64, seed uint16) {
		rule, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(rule.String()); err != nil || !reflect.DeepEqual(rule, again) {
			t.Fatalf("%s reads back as %s, %v", rule, again, err)
		}
		checkWindows(t, Series{Rule: rule, Start: floating(start % 60e9), AllDay: seed%8 == 0}, time.Time{}, int(seed))
	})
}

// BenchmarkWeekOfOldSeries parses and expands 1,000 series that began years ago.
func BenchmarkWeekOfOldSeries(b *testing.B) {
	rules := []string{"FREQ=DAILY", "FREQ=WEEKLY;BYDAY=MO,WE,FR", "FREQ=MONTHLY;BYDAY=2TU", "FREQ=YEARLY", "FREQ=WEEKLY;COUNT=2000"}
	from, to := wall(b, "20270104"), wall(b, "20270111")
	b.ReportAllocs()
	for b.Loop() {
		budget := NewBudget(100_000)
		for i := range 1000 {
			rule, _ := Parse(rules[i%len(rules)])
			for _, err := range (Series{Rule: rule, Start: from.AddDate(-10, 0, i)}).Between(from, to, budget) {
				if err != nil {
					b.Fatal(err)
				}
			}
		}
	}
}
