package recurrence

import (
	"strings"
	"testing"
	"time"
)

func TestSkipStandsInForDaysThatAMonthLacks(t *testing.T) {
	for _, c := range []struct{ rule, start, from, want string }{
		{"RSCALE=GREGORIAN;FREQ=YEARLY;SKIP=FORWARD", "2000-02-29", "2027-03-01", "2027-03-01 2028-02-29 2029-03-01"},
		{"RSCALE=GREGORIAN;FREQ=YEARLY;SKIP=OMIT", "2000-02-29", "2027-01-01", "2028-02-29"},
		{"RSCALE=GREGORIAN;FREQ=MONTHLY;SKIP=BACKWARD;COUNT=4", "2027-01-31", "2027-02-01", "2027-02-28 2027-03-31 2027-04-30"},
		{"RSCALE=GREGORIAN;FREQ=MONTHLY;SKIP=FORWARD;UNTIL=20270501", "2027-01-31", "2027-03-01", "2027-03-01 2027-03-31 2027-05-01"},
	} {
		rule, err := Parse(c.rule)
		if err == nil {
			rule, err = Parse(rule.String())
		}
		if err != nil {
			t.Fatal(err)
		}
		start, _ := time.Parse(time.DateOnly, c.start)
		from, _ := time.Parse(time.DateOnly, c.from)
		var got []string
		for wall := range (Series{Rule: rule, Start: start, AllDay: true}).Between(from, from.AddDate(3, 0, -1), NewBudget(1e6)) {
			got = append(got, wall.Format(time.DateOnly))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: %v", c.rule, got)
		}
	}
}
