package feeds

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/events"
	"github.com/calternal/calternal/internal/server/service/ics"
	"github.com/calternal/calternal/internal/server/service/outbound"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

const (
	// fetchTimeout ends before a client gives up on a silent server.
	fetchTimeout   = 20 * time.Second
	maxSkippedKept = 20
)

// version is one state of an outside feed.
type version struct {
	// file is nil if this is the version that is already mirrored.
	file *ics.File
	outbound.Validators
}

func fetch(ctx context.Context, dialer outbound.Dialer, source *url.URL, known outbound.Validators) (version, error) {
	document, err := dialer.Fetch(ctx, outbound.Request{
		URL: source, Accept: "text/calendar, */*;q=0.5", Known: known, MaxBytes: ics.MaxSize, Timeout: fetchTimeout,
	})
	if err != nil || document.Unchanged {
		return version{Validators: known}, err
	}
	file, err := ics.Decode(document.Body)
	if err != nil {
		return version{}, fault.New(fault.Invalid, "feed_unreadable", "cannot read what %s sent: %.300s", source.Host, err.Error()).
			Hint("check that the URL is that of an .ics feed, and not of a web page")
	}
	return version{&file, document.Validators}, nil
}

// record stores the outcome of a fetch, and returns the subscription after it.
func (s Subscription) record(home *tree.Home, got version, failure error) (_ Subscription, err error) {
	now := home.Tx.Now()
	if failure != nil {
		s.Error = failure.Error()
	} else {
		s.Error, s.RefreshedAt, s.known = "", now, got.Validators
	}
	// Only a mirrored version raises the revision, so a failed fetch never causes a
	// concurrent successful one to be discarded.
	if got.file != nil {
		s.revision++
		if err := s.mirror(home, *got.file); err != nil {
			return s, err
		}
	}
	err = home.Tx.Exec(`UPDATE subscriptions SET (revision, etag, last_modified, events, skipped, skipped_items, error, checked_at, refreshed_at)
		= (?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE key = ?`,
		s.revision, s.known.ETag, s.known.LastModified, s.Events, s.Skipped, store.JSON(&s.SkippedItems), s.Error, now, s.RefreshedAt, s.key)
	if err != nil {
		return s, err
	}
	return BySubscription{s.ID}.find(home)
}

// mirror makes the calendar hold the file's events and no others. An event that
// is still in the feed but can no longer be read keeps its last good version.
func (s *Subscription) mirror(home *tree.Home, file ics.File) error {
	calendar, err := s.calendar(home)
	if err != nil {
		return err
	}
	report, err := ics.Import(home, calendar, file, true)
	if err != nil {
		return err
	}
	inFeed := make(map[string]bool, len(file.Events))
	for _, e := range file.Events {
		inFeed[e.UID] = true
	}
	s.Skipped, s.SkippedItems = len(report.Skipped), nil
	for _, item := range report.Skipped {
		inFeed[item.UID] = true
		if len(s.SkippedItems) < maxSkippedKept {
			item.UID, item.Title, item.Reason = clip(item.UID), clip(item.Title), clip(item.Reason)
			s.SkippedItems = append(s.SkippedItems, item)
		}
	}
	held, err := events.In(home, calendar)
	s.Events = len(held)
	for i := 0; err == nil && i < len(held); i++ {
		if !inFeed[held[i].UID] {
			s.Events--
			err = events.Delete(home, held[i])
		}
	}
	return err
}

// clip truncates text from a feed, so that the feed cannot make a subscription's
// record large.
func clip(text string) string { return fmt.Sprintf("%.300s", text) }
