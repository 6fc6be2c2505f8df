package calendar

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

// widenToMonth makes query span the month that it starts in. That start may also be a
// month alone: "2027-03", "march" or "march 2027".
func widenToMonth(ctx context.Context, session *invoke.Session, query registry.Values) error {
	from, _ := query["from"].(string)
	words := strings.Fields(strings.ToLower(from))
	if _, err := time.Parse("2006-01", from); err == nil {
		query["from"] = from + "-01"
	} else if len(words) > 0 && dates.Month(words[0]) != 0 && (len(words) == 1 || dates.DayNumber(words[1]) == 0) || dates.Prefix(words, "next month", "this month") > 0 {
		query["from"] = "end of " + from
	}
	// The server reads the day, since only it knows the Home's today.
	probe := maps.Clone(query)
	probe["to"], probe["limit"] = "1d", 1
	day, err := session.Call(ctx, "calendar_range", probe)
	if err != nil {
		return err
	}
	start := dayAt(dayNumber(gjson.GetBytes(day.JSON, "from").Str))
	start = start.AddDate(0, 0, 1-start.Day())
	query["from"], query["to"] = start.Format(time.DateOnly), start.AddDate(0, 1, 0).Format(time.DateOnly)
	return nil
}

// grid draws the agenda's month in weeks from Monday. A day with an event or a Task has
// a star, and today has brackets.
func (g *agenda) grid() string {
	first := dayAt(dayNumber(g.From))
	var text strings.Builder
	fmt.Fprintf(&text, "%s  %s\n Mo   Tu   We   Th   Fr   Sa   Su\n", first.Format("January 2006"), g.TZ)
	week := strings.Repeat("     ", int(first.Weekday()+6)%7)
	for i, day := range g.Days {
		cell := fmt.Sprintf(" %2d", i+1)
		if day.Date == g.Today {
			cell = fmt.Sprintf("%3s", "["+strconv.Itoa(i+1))
		}
		if len(day.Events)+len(day.Tasks) > 0 {
			cell += "*"
		}
		if day.Date == g.Today {
			cell += "]"
		}
		if week += fmt.Sprintf("%-5s", cell); first.AddDate(0, 0, i).Weekday() == time.Sunday || i == len(g.Days)-1 {
			text.WriteString(strings.TrimRight(week, " ") + "\n")
			week = ""
		}
	}
	return text.String()
}

// printMonth prints the grid, and below it the days that have something.
func (g *agenda) printMonth(a *app.App) error {
	sections := slices.DeleteFunc(g.outline(), func(s output.Section) bool { return len(s.Entries) == 0 })
	grid := g.grid()
	if len(sections) > 0 {
		grid += "\n"
	}
	if err := app.WriteText(a.Stdout, grid); err != nil {
		return err
	}
	return a.Printer().Outline(sections)
}
