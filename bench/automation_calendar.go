package main

import (
	"context"
	"fmt"
	"time"
)

// seedEvents fills a Home after its tokens have taken their anchors. Own has an
// event every hour, so a larger Home has a longer history and no busier a week.
func seedEvents(ctx context.Context, o owner, count int) (pages []botPage, err error) {
	const from, to = "2026-12-15", "2027-01-01"
	readers := []*reader{
		{folder: "Own", share: "nearly all", sees: count - fewDocuments},
		{folder: "Shared", share: fmt.Sprint(fewDocuments), sees: fewDocuments},
	}
	for _, r := range readers {
		if _, err := o.create(ctx, "calendars", fmt.Sprintf(`{"name":%q}`, r.folder)); err != nil {
			return nil, err
		}
		if err := r.createToken(ctx, o, "calendar-occurrences?timeZone=UTC&from="+from+"&to="+to); err != nil {
			return nil, err
		}
	}
	// Shared's changes are spread evenly over the log.
	for turn := range fewDocuments {
		for _, r := range readers {
			if err := o.importHours(ctx, r.folder, r.sees*turn/fewDocuments, r.sees*(turn+1)/fewDocuments); err != nil {
				return nil, err
			}
		}
	}
	for _, r := range readers {
		page := func(job string, args ...string) botPage {
			return botPage{job: job + ", seeing " + r.share, token: r.token, want: `"label"`, args: args}
		}
		pages = append(pages,
			page("Page of a calendar query", "query-calendar", "--from", from, "--to", to, "--time-zone", "UTC"),
			page("Page of the calendar feed", "list-calendar-changes", "--cursor="+r.anchor))
	}
	return pages, nil
}

// importHours adds an event for each of these hours, counted back from the end of 2026.
func (o owner) importHours(ctx context.Context, calendar string, first, end int) error {
	file := []byte("BEGIN:VCALENDAR\r\nVERSION:2.0\r\n")
	for n := first; n < end; n++ {
		start := time.Date(2026, 12, 31, 23-n, 0, 0, 0, time.UTC).Format("20060102T150405Z")
		file = fmt.Appendf(file, "BEGIN:VEVENT\r\nUID:%d\r\nDTSTART:%s\r\nDURATION:PT30M\r\nSUMMARY:Event %[1]d\r\nEND:VEVENT\r\n", n, start)
	}
	_, err := o.post(ctx, "calendar/import?calendar="+calendar, "text/calendar", append(file, "END:VCALENDAR\r\n"...))
	return err
}
