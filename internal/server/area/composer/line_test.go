package composer

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/format/when"
	"github.com/calternal/calternal/internal/server/fault"
)

// read reads text at 21:00 on Saturday 7 March 2026 in Denver, the night that
// its clocks go forward. In UTC it is already Sunday.
func read(t *testing.T, text string, taskOnly bool) (Composed, error) {
	loc, err := dates.Zone("America/Denver")
	if err != nil {
		t.Fatal(err)
	}
	kind := ""
	if taskOnly {
		kind = "task"
	}
	return compose(text, kind, when.Timing{Now: time.Date(2026, 3, 7, 21, 0, 0, 0, loc)})
}

func TestTasks(t *testing.T) {
	for text, want := range map[string]string{
		"Buy nails tomorrow 5pm #Home/Shed !high remind 15m": "Buy nails|2026-03-08T17:00:00-06:00|3|[home/shed]|[15m]",
		"#a Pay rent, due 1 april. !low #a":                  "Pay rent|2026-04-01|1|[a]|[]",
		"Call tomorrow with the team at 5pm":                 "Call with the team|2026-03-08T17:00:00-06:00|0|[]|[]",
		"Pay gas due:friday +home project:bills priority:H":  "Pay gas|2026-03-13|3|[home bills]|[]",
		"Call May today":                                    "Call May|2026-03-07|0|[]|[]",
		"Call May 5 pm":                                     "Call May|2026-03-07T17:00:00-07:00|0|[]|[]",
		"Call on May 5 about the car":                       "Call about the car|2026-05-05|0|[]|[]",
		"Lunch tomorrow at noon at the canteen":             "Lunch at the canteen|2026-03-08T12:00:00-06:00|0|[]|[]",
		"Tomorrow 9am water plants @home":                   "water plants @home|2026-03-08T09:00:00-06:00|0|[]|[]",
		"Mow sun 10:00 remind me 2 hours before remind 9am": "Mow|2026-03-08T10:00:00-06:00|0|[]|[2h 2026-03-08T09:00:00-06:00]",
		"Lie in the sun 3pm tomorrow":                       "Lie in the sun|2026-03-08T15:00:00-06:00|0|[]|[]",
		"Bins on tue #home":                                 "Bins|2026-03-10|0|[home]|[]",
		"Check oven in 20 minutes":                          "Check oven|2026-03-07T21:20:00-07:00|0|[]|[]",
		"File by 2026-04-15T09:00Z":                         "File|2026-04-15T03:00:00-06:00|0|[]|[]",
		"Stretch remind monday 8am":                         "Stretch||0|[]|[2026-03-09T08:00:00-06:00]",
		`Watch "Friday  #13 !high" friday`:                  "Watch Friday  #13 !high|2026-03-13|0|[]|[]",
		"\ufeffRename “03/04/27”, tomorrow\r\n":             "Rename 03/04/27|2026-03-08|0|[]|[]",
		"会議の準備　tomorrow #仕事":                                "会議の準備|2026-03-08|0|[仕事]|[]",
	} {
		for _, taskOnly := range []bool{false, true} {
			c, err := read(t, text, taskOnly)
			if err != nil || c.Task == nil {
				t.Errorf("%q: got %+v, %v", text, c, err)
			} else if got := fmt.Sprintf("%s|%s|%d|%v|%v", c.Task.Title, c.Task.Due, c.Task.Priority, c.Task.Tags, c.Task.Reminders); got != want {
				t.Errorf("%q:\n got %s\nwant %s", text, got, want)
			}
		}
	}
}

func TestEvents(t *testing.T) {
	for text, want := range map[string]string{
		"Dentist friday 10:00-11:00 at Main Street":         "Dentist|03-13T10:00:00-06:00|03-13T11:00:00-06:00|Main Street||[]",
		"Standup every weekday 9:30 for 15m":                "Standup|03-09T09:30:00-06:00|03-09T09:45:00-06:00||FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR|[]",
		"Lunch 11–1pm tomorrow at Café Nord with the team":  "Lunch with the team|03-08T11:00:00-06:00|03-08T13:00:00-06:00|Café Nord||[]",
		"Review monday from 2 to 3:30 pm #work remind 1pm":  "Review #work|03-09T14:00:00-06:00|03-09T15:30:00-06:00|||[1h]",
		"Night shift today 10pm-6am":                        "Night shift|03-07T22:00:00-07:00|03-08T06:00:00-06:00|||[]",
		"Trip tomorrow for 3 days remind 1d":                "Trip|03-08|03-11|||[1d]",
		"Gym every mon, wed and fri at 7am until 31 march":  "Gym|03-09T07:00:00-06:00|03-09T08:00:00-06:00||FREQ=WEEKLY;UNTIL=20260401T055959Z;BYDAY=MO,WE,FR|[]",
		"Bins every other tuesday until 2026-06-01":         "Bins|03-10|03-11||FREQ=WEEKLY;UNTIL=20260601;INTERVAL=2;BYDAY=TU|[]",
		"Service the boiler every 6 months starting 1 june": "Service the boiler|06-01|06-02||FREQ=MONTHLY;INTERVAL=6|[]",
	} {
		c, err := read(t, text, false)
		if err != nil || c.Event == nil {
			t.Errorf("%q: got %+v, %v", text, c, err)
			continue
		}
		e := c.Event
		if got := strings.ReplaceAll(fmt.Sprintf("%s|%s|%s|%s|%s|%v", e.Title, e.Start, e.End, e.Location, e.Rule, e.Reminders), "2026-", ""); got != want {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestOrdinaryWordsStayText(t *testing.T) {
	for _, text := range []string{
		"Call May", "Buy sun cream", "Fix tap @home", "Read Friday Night Lights", "Read John 3:16", "Close bug #12", "Tickets for friday",
		`Buy 2" nails`, "Add 1/2 cup", "Release 1.2.10", "Top 10 may change", "Remind me to call", "Run for 30m", "Check every door", "Wow !important",
		"Read pages 10-11", "Plan today's menu", "Paper on sun exposure", "Call 555-12-34", "Put in 5m cable",
	} {
		c, err := read(t, text, true)
		if err != nil || c.Task.Title != text || c.Task.Due != "" {
			t.Errorf("%q: got %+v, %v", text, c.Task, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"Dentist 03/04/27 10:00":           "is ambiguous",
		"Dentist 3/4 10:00":                "may be the day",
		"Dentist 10:00 on 3/4":             "may be the day",
		"Dentist next week at 10:00":       "may be the day",
		"Wake tomorrow 2:30am":             "does not exist in America/Denver",
		"Call tomorrow 5pm PST":            "looks like a time zone",
		"Call tomorrow about it friday":    "says when twice",
		"Friday dentist at 10:00":          "may be the day or part of the title",
		"Call !low !high":                  "two priorities",
		"Call remind 15m":                  "needs a due date",
		"tomorrow 5pm #home":               "no title",
		`Call "May`:                        "never closed",
		"Call\nWrite":                      "line break",
		"Lunch tomorrow 11:00-1:00":        "end is before the start",
		"Walk tomorrow for 2h":             "needs a time",
		"Gym every day until yesterday":    "before it starts",
		"Gym tomorrow 9-10am remind 11:00": "after the event starts",
		"Gym tomorrow for 2h 9:00 - 10:00": "both an end and a length",
		"Pay on 30 february":               "not on the calendar",
		"Sort #a//b":                       "has a part that is empty",
	} {
		if c, err := read(t, text, false); !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %+v, %v; want %s", text, c, err, want)
		}
	}
}

// Any text is refused as invalid or has a title, and quoting makes it all title.
func FuzzLine(f *testing.F) {
	for _, seed := range []string{"Buy nails tomorrow 5pm #a !high remind 15m", "Gym every mon,wed and fri from 9 to 11 am until 4 may at Hall", `"a" on sat for 2 days`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := read(t, text, false)
		if err != nil && !fault.Is(err, fault.Invalid) || c.Task != nil && c.Task.Title == "" || c.Event != nil && c.Event.Title == "" {
			t.Fatalf("%q: got %+v, %v", text, c, err)
		}
		literal := "<" + strings.ReplaceAll(text, `"`, "") + ">"
		if c, err := read(t, `"`+literal+`"`, false); err == nil && (c.Task == nil || c.Task.Title != literal) {
			t.Fatalf("%q in quotes: got %+v", literal, c)
		}
	})
}
