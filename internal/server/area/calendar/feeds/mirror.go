package feeds

import (
	"bytes"
	"context"
	"net/url"
	"time"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/ics"
	"github.com/calternal/calternal/internal/server/service/outbound"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

const (
	// fetchTimeout ends before a client gives up on a silent server.
	fetchTimeout   = 20 * time.Second
	maxFeedSize    = 32 << 20
	maxSkippedKept = 20
)

// version is one state of an outside feed.
type version struct {
	// file is nil if this is the version that is already mirrored.
	file *ics.File
	// staged is the import of file, once it has begun.
	staged *ics.Import
	outbound.Validators
}

func (v version) close() {
	if v.file != nil {
		v.file.Close()
	}
}

func fetch(ctx context.Context, scratch ics.Scratch, dialer outbound.Dialer, source *url.URL, known outbound.Validators) (version, error) {
	document, err := dialer.Fetch(ctx, outbound.Request{
		URL: source, Accept: "text/calendar, */*;q=0.5", Known: known, MaxBytes: maxFeedSize, Timeout: fetchTimeout,
	})
	if err != nil || document.Unchanged {
		return version{Validators: known}, err
	}
	file, err := ics.Read(bytes.NewReader(document.Body), scratch)
	if err != nil {
		return version{}, fault.New(fault.Invalid, "feed_unreadable", "cannot read what %s sent: %.300s", source.Host, err.Error()).
			Hint("check that the URL is that of an .ics feed, and not of a web page")
	}
	return version{file: file, Validators: document.Validators}, nil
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
	if got.staged != nil {
		s.revision++
		if err := s.mirror(home, got.staged); err != nil {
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

// stage begins to make s's calendar hold what a new version does, and nothing else.
func (v *version) stage(home *tree.Home, s Subscription) (err error) {
	if v.file != nil {
		v.staged, err = v.file.Stage(home, ics.Options{Calendar: s.calendar, Mirror: true})
	}
	return err
}

func (s *Subscription) mirror(home *tree.Home, staged *ics.Import) error {
	report, err := staged.Publish(home)
	if err != nil {
		return err
	}
	s.Skipped, s.SkippedItems = len(report.Skipped)+report.MoreSkipped, report.Skipped[:min(len(report.Skipped), maxSkippedKept)]
	s.Events, err = store.Value[int](home.Tx, "SELECT count(*) FROM events WHERE user = ? AND calendar = (SELECT key FROM calendars WHERE id = ?)",
		home.Reach.User, s.CalendarID)
	return err
}
