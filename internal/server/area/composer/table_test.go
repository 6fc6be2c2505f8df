package composer

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/format/recurrence"
	"github.com/calternal/calternal/internal/format/when"
	"github.com/calternal/calternal/internal/server/fault"
)

func TestLinesAsPeopleTypeThem(t *testing.T) {
	table, err := os.ReadFile("testdata/lines.txt")
	if err != nil {
		t.Fatal(err)
	}
	loc, err := dates.Zone("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2027, 1, 6, 10, 0, 0, 0, loc)
	for row := range strings.Lines(string(table)) {
		if row = strings.TrimSpace(row); row == "" || row[0] == '#' {
			continue
		}
		text, want, _ := strings.Cut(row[2:], " => ")
		if want == "=" {
			want = text
		}
		got := "refused"
		c, err := compose(text, map[byte]string{'T': "task", 'E': "event"}[row[0]], when.Timing{Now: now})
		if !fault.Is(err, fault.Invalid) {
			got = meaning(t, c, now)
		}
		if got != want {
			t.Errorf("%s\n\tgot %s (%v)", row, got, err)
		}
	}
}

// meaning writes c as the table does.
func meaning(t *testing.T, c Composed, now time.Time) string {
	e := c.Event
	if e == nil {
		e = &ParsedEvent{Title: c.Task.Title, Start: c.Task.Due, Rule: c.Task.Rule, Reminders: c.Task.Reminders}
	}
	short := func(text string) string {
		return strings.Replace(strings.TrimPrefix(text[:min(len(text), 16)], "2027-"), "T", " ", 1)
	}
	parts := []string{e.Title}
	if e.Start != "" {
		start, err := dates.Parse(e.Start, now, now.Location())
		if err != nil {
			t.Fatal(err)
		}
		parts = append(parts, short(e.Start))
		if usual := dates.At(start.Time.Add(time.Hour)).String(); e.End != "" && e.End != usual && e.End != start.Date.AddDays(1).String() {
			parts[1] += " .. " + short(e.End)
		}
		if rule, err := recurrence.Parse(e.Rule); err == nil {
			parts = append(parts, recurrence.Series{Rule: rule, Start: dates.Wall(start.Time), Zone: now.Location()}.Describe(c.Task != nil && c.Task.FromCompletion))
		}
	}
	if e.Location != "" {
		parts = append(parts, "at "+e.Location)
	}
	if len(e.Reminders) > 0 {
		parts = append(parts, "remind "+strings.Join(e.Reminders, " "))
	}
	return strings.Join(parts, " | ")
}
