package recurrence

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"time"

	_ "github.com/calternal/calternal/internal/testkit/zonetest"
)

type randomCase struct{ Rule, Start, From, To, Zone string }

// randomCases stays clear of where dateutil departs from RFC 5545, which the
// corpus covers: weeks that straddle New Year, BYDAY with and without numbers
// at once, BYSETPOS in a first week cut short, and what a yearly BYWEEKNO or
// BYMONTHDAY takes from the start.
func randomCases(n int) []randomCase {
	random := rand.New(rand.NewPCG(5545, 4271))
	oneOf := func(list string) string { items := strings.Fields(list); return items[random.IntN(len(items))] }
	cases := make([]randomCase, n)
	for i := range cases {
		freq, weekStart := Frequency(1+random.IntN(7)), time.Weekday(random.IntN(7))
		rule := fmt.Sprintf("FREQ=%s;WKST=%s;INTERVAL=%s", freq, dayName(weekStart), oneOf("1 1 1 2 3 5 7 11"))
		if freq < Daily {
			rule = fmt.Sprintf("FREQ=%s;INTERVAL=%s", freq, oneOf("1 7 11 61"))
		}
		add := func(odds int, name, values string) bool {
			if odds == 0 || random.IntN(odds) > 0 {
				return false
			}
			rule += ";" + name + "=" + oneOf(values)
			for range random.IntN(4) {
				rule += "," + oneOf(values)
			}
			return true
		}
		const days = "MO TU WE TH FR SA SU"
		months := freq >= Daily && add(3, "BYMONTH", "1 2 3 6 10 11 12")
		switch {
		case freq == Yearly && add(4, "BYWEEKNO", "2 9 20 51 -3 -40"):
			add(1, "BYDAY", days)
		case freq == Yearly && add(4, "BYYEARDAY", "1 59 60 200 365 366 -1 -306 -366"):
		case freq >= Monthly && add(3, "BYDAY", "1MO 2TU -1FR -2SU 4TH 5SA -5WE"):
		default:
			add(2, "BYDAY", days)
			if freq == Daily || freq == Monthly || freq == Yearly && months {
				add(2, "BYMONTHDAY", "1 13 28 29 30 31 -1 -2 -31")
			}
		}
		add(3, "BYHOUR", "0 1 2 3 9 23")
		add(3, "BYMINUTE", "0 15 30 59")
		add(4, "BYSECOND", "0 1 59")
		start := time.Date(2020, 1, 1, 0, 0, random.IntN(8*365*day), 0, time.UTC)
		if freq >= Daily && add(4, "BYSETPOS", "1 2 3 -1 -2 10") && freq == Weekly {
			start = start.AddDate(0, 0, int(weekStart-start.Weekday()))
		}
		length := [...]int{0, 600, 10 * hour, 20 * day, 200 * day, 700 * day, 2000 * day, 5000 * day}[freq]
		within := func() time.Time { return start.Add(time.Duration(random.IntN(length)) * time.Second) }
		switch random.IntN(3) {
		case 0:
			rule += fmt.Sprint(";COUNT=", 1+random.IntN(150))
		case 1:
			rule += ";UNTIL=" + within().Format(stamp) + "Z"
		}
		cases[i] = randomCase{
			Rule: rule, Start: start.Format(stamp), From: within().Add(-time.Duration(length/3) * time.Second).Format(stamp),
			To:   start.Add(time.Duration(length) * time.Second).Format(stamp),
			Zone: oneOf("UTC America/New_York Europe/Berlin Australia/Lord_Howe Asia/Kathmandu"),
		}
	}
	return cases
}

func TestAnyWindowIsPartOfTheWhole(t *testing.T) {
	for i, c := range randomCases(3000) {
		checkWindows(t, series(t, c.Rule, c.Start, c.Zone), wall(t, c.To), i*7919)
	}
}

func pythonWithDateutil(t *testing.T) string {
	for _, python := range []string{"python3", "/usr/bin/python3"} {
		if exec.CommandContext(t.Context(), python, "-c", "import dateutil.rrule, zoneinfo").Run() == nil {
			return python
		}
	}
	t.Skip("no python3 has dateutil and zoneinfo")
	return ""
}

func TestAgreesWithDateutil(t *testing.T) {
	cases := randomCases(1000)
	input, err := json.Marshal(cases)
	if err != nil {
		t.Fatal(err)
	}
	oracle := exec.CommandContext(t.Context(), pythonWithDateutil(t), "testdata/oracle.py")
	oracle.Stdin, oracle.Stderr = bytes.NewReader(input), t.Output()
	output, err := oracle.Output()
	lines := strings.Split(string(output), "\n")
	if err != nil || len(lines) != len(cases)+1 {
		t.Fatalf("dateutil gave %d lines: %v", len(lines), err)
	}
	for i, c := range cases {
		if got, want := instants(t, series(t, c.Rule, c.Start, c.Zone), c.From, c.To, 1_000_000), strings.TrimSpace(lines[i]); got != want {
			t.Errorf("%+v:\n got %.300s\nwant %.300s", c, got, want)
		}
	}
}
