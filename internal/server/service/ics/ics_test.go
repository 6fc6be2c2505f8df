package ics

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/server/service/events"

	_ "github.com/calternal/calternal/internal/testkit/zonetest"
)

// sample has one event for each habit of a common calendar program.
func sample(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("testdata/programs.ics")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func decode(t *testing.T, text string) File {
	t.Helper()
	file, err := Decode([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func wall(text string) time.Time {
	parsed, _ := time.Parse("2006-01-02 15", text)
	return parsed
}

func TestDecodeWhatProgramsWrite(t *testing.T) {
	details := func(start string, length time.Duration, zone, title string) events.Details {
		timing := events.Timing{Start: wall(start), Length: length, Zone: zone, AllDay: length == events.Day}
		return events.Details{Timing: timing, Title: title, Status: events.Confirmed}
	}
	series := details("2026-10-20 09", 30*time.Minute, "Europe/Berlin", "Standup, weekly; short")
	series.Description, series.Reminders = "Two\nlines in C:\\temp with crème", []time.Duration{10 * time.Minute}
	want := []events.Event{
		{UID: "series", Content: events.Content{Details: series, Rule: "FREQ=WEEKLY;COUNT=5", Exceptions: events.Exceptions{
			ExDates:   []time.Time{wall("2026-10-27 09"), wall("2026-11-03 09"), wall("2026-11-17 09")},
			Overrides: []events.Override{{Original: wall("2026-11-10 09"), Details: details("2026-11-11 14", time.Hour, "Europe/Berlin", series.Title)}},
		}}},
		{UID: "holiday", Content: events.Content{Details: details("2026-03-08 00", events.Day, "", "Holiday")}},
		{UID: "midnights", Content: events.Content{Details: details("2026-03-08 00", events.Day, "", "")}},
		{UID: "floating", Content: events.Content{Details: details("2026-06-01 07", 30*time.Minute, "", ""), Exceptions: events.Exceptions{
			RDates:    []time.Time{wall("2026-06-03 07")},
			Overrides: []events.Override{{Original: wall("2026-06-03 07"), Details: details("2026-06-03 07", 2*time.Hour, "", "")}},
		}}},
		{UID: "prefixed", Content: events.Content{Details: details("2026-10-31 12", 25*time.Hour, "America/New_York", "")}},
		{UID: "custom", Content: events.Content{Details: details("2026-07-01 10", 9*time.Hour, "Europe/Berlin", "")}},
	}
	clean := sample(t)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	written, err := Encode("Test", want)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean": clean, "UTF-16": utf16, "our own export": string(written),
		"BOM, CRLF and blank lines": "\ufeff" + strings.NewReplacer("\nEND", "\r\n\r\nEND", "\n", "\r\n").Replace(clean),
		"CR alone":                  strings.ReplaceAll(clean, "\n", "\r"),
		"folded inside a character": strings.Replace(clean, "è\n ", "\xc3\n \xa8", 1),
	} {
		file := decode(t, text)
		if diff := cmp.Diff(want, file.Events); diff != "" || len(file.Skipped) > 0 {
			t.Errorf("%s: skipped %v\n%s", name, file.Skipped, diff)
		}
	}
	if ignored := decode(t, clean).Ignored; !cmp.Equal(ignored, map[string]int{"ATTENDEE": 1}) {
		t.Errorf("ignored %v", ignored)
	}
}

func TestABadItemIsReportedAndTheRestKept(t *testing.T) {
	const start = "DTSTART:20260101T100000Z\n"
	for lines, reason := range map[string]string{
		"":                                   "no DTSTART",
		"DTSTART:03/04/27\n":                 "not a date",
		"DTSTART;TZID=PST:20260101T100000\n": "time zone",
		"DTSTART;TZID=\"x\"y:2026\n":         "malformed",
		"DTSTART;TZID=x\n":                   "malformed",
		start + "DTEND:20250101T100000Z\n":   "ends before",
		start + "RRULE:FREQ=OFTEN\n":         "FREQ",
		start + "SUMMARY:caf\xe9\n":          "UTF-8",
	} {
		file := decode(t, "BEGIN:VCALENDAR\nBEGIN:VEVENT\n"+lines+"END:VEVENT\nBEGIN:VEVENT\n"+start+"END:VEVENT\nBEGIN:VTODO\nEND:VTODO\nEND:VCALENDAR")
		if len(file.Events) != 1 || len(file.Skipped) != 2 || file.Skipped[0].Line != 2 || !strings.Contains(file.Skipped[0].Reason, reason) {
			t.Errorf("%q: %d events, skipped %+v", lines, len(file.Events), file.Skipped)
		}
	}
}

func TestAnIncompleteFileIsRefusedWhole(t *testing.T) {
	whole := sample(t)
	for _, text := range []string{"", "<html>", whole[:len(whole)/2], strings.TrimSuffix(whole, "END:VCALENDAR\n"), "BEGIN:VCALENDAR\n" + strings.Repeat("BEGIN:X\n", 9)} {
		if _, err := Decode([]byte(text)); err == nil {
			t.Errorf("accepted %.40q", text)
		}
	}
}

func TestAWrittenZoneAgreesWithTheRealOne(t *testing.T) {
	from := wall("2026-01-01 00")
	for _, name := range append(dates.CommonZones(), "Australia/Lord_Howe") {
		zone, err := dates.Zone(name)
		if err != nil {
			t.Fatal(err)
		}
		onsets := onsetsOf(describeZone(zone, 2026, 2026), from, from.AddDate(10, 0, 0))
		if len(onsets) == 0 || firstMismatch(zone, onsets).Year() < 2056 {
			t.Errorf("%s is described wrongly", name)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(sample(f))
	f.Add("BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART:20260101\nSUMMARY:" + strings.Repeat("日本語", 40) + "\nEND:VEVENT\nEND:VCALENDAR")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Decode([]byte(text))
		if err != nil {
			return
		}
		written, err := Encode("", file.Events)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(written)) {
			if len(line) > 77 {
				t.Errorf("not folded: %q", line)
			}
		}
		if again := decode(t, string(written)); len(again.Events)+len(again.Skipped) < len(file.Events) {
			t.Errorf("%d events came back as %d", len(file.Events), len(again.Events))
		}
	})
}

func TestEmptyLinesCutNoText(t *testing.T) {
	text := sample(t)
	if diff := cmp.Diff(decode(t, text).Events, decode(t, strings.ReplaceAll(text, "\n", "\n\n")).Events); diff != "" {
		t.Error(diff)
	}
}

func TestAnAlarmForAPlaceIsNoReminder(t *testing.T) {
	file := decode(t, "BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART:20270105T090000Z\nBEGIN:VALARM\nACTION:DISPLAY\n"+
		"TRIGGER;VALUE=DATE-TIME:19760401T005545Z\nX-APPLE-PROXIMITY:ARRIVE\nEND:VALARM\nEND:VEVENT\nEND:VCALENDAR")
	if got := file.Events[0].Reminders; len(got) > 0 || file.Ignored["VALARM"] != 1 {
		t.Errorf("reminders are %v, and ignored %v", got, file.Ignored)
	}
}

func TestASpaceAfterATriggerLosesNoReminder(t *testing.T) {
	file := decode(t, "BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART:20270105T090000Z\nBEGIN:VALARM\nTRIGGER:-PT5M \nEND:VALARM\nEND:VEVENT\nEND:VCALENDAR")
	if diff := cmp.Diff([]time.Duration{5 * time.Minute}, file.Events[0].Reminders); diff != "" {
		t.Error(diff)
	}
}
