package transfer

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/registry"
)

const (
	// maxStatRequests is how many files are looked up at once after a pack's reply was lost.
	maxStatRequests = 16
	// maxPackReply leaves room for a long path and a long message in every entry.
	maxPackReply = 16 << 20
)

// packSender gets a batch of small items to the server, in as many packs as the
// link needs.
type packSender struct {
	*uploader
	waiting []Upload
	// unconfirmed holds the items of a pack whose reply was lost, and unconfirmedSize is that pack's size.
	unconfirmed     []packedItem
	unconfirmedSize int64
	// large holds the items that turned out not to fit in a pack.
	large []Upload
}

// entryResult is the server's answer for one entry of a pack.
type entryResult struct {
	Status     Status          `json:"status"`
	ID         string          `json:"id"`
	ETag       string          `json:"etag"`
	Error      json.RawMessage `json:"error"`
	HTTPStatus int             `json:"http_status"`
}

// sendSmall uploads a batch, without the content that the Home already has.
func (u *uploader) sendSmall(ctx context.Context, items []Upload) error {
	if err := u.markHeld(ctx, items); err != nil {
		return err
	}
	return u.sendPacks(ctx, items)
}

// sendPacks uploads a batch. A pack that is refused as a whole ends the run,
// because the server reports the failure of a single item inside a successful reply.
func (u *uploader) sendPacks(ctx context.Context, items []Upload) error {
	s := &packSender{uploader: u, waiting: items}
	err := u.persist(ctx, func(moved func()) error {
		for len(s.waiting)+len(s.unconfirmed) > 0 {
			step, left := s.sendNext, len(s.waiting)+len(s.unconfirmed)
			if len(s.unconfirmed) > 0 {
				step = s.resolve
			}
			err := step(ctx)
			if len(s.waiting)+len(s.unconfirmed) < left {
				moved()
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil && len(s.unconfirmed) > 0 {
		return inDoubt(err)
	}
	for i := 0; err == nil && i < len(s.large); i++ {
		err = u.sendLarge(ctx, s.large[i])
	}
	return err
}

func (s *packSender) sendNext(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	body, packed := s.fill()
	defer func() { s.spare <- body }()
	if len(packed) == 0 {
		return nil
	}
	size, start := int64(len(body)), time.Now()
	results, err := s.post(ctx, body, len(packed))
	switch {
	case err == nil:
		s.sizer.arrived(size, time.Since(start))
		return s.accept(packed, results)
	case replyStatus(err) == http.StatusRequestTimeout:
		s.requeue(packed)
		s.sizer.lost(size)
		return fmt.Errorf("%w: %w", err, errAgain)
	case failure.Is(err, failure.OutcomeUnknown):
		s.unconfirmed, s.unconfirmedSize = packed, size
	default:
		s.requeue(packed)
		// A pack of one empty entry cannot be made any smaller.
		divisible := len(packed) > 1 || packed[0].Size > 0
		if replyStatus(err) == http.StatusRequestEntityTooLarge && divisible && s.sizer.refused(size) {
			return nil
		}
	}
	return err
}

// accept reports each entry's result, and queues again the entries that arrived damaged.
func (s *packSender) accept(packed []packedItem, results []entryResult) error {
	var damaged []packedItem
	for i, item := range packed {
		outcome := results[i].outcome(item)
		switch code := RefusalCode(outcome.Err); {
		case item.held && (code == "content_not_held" || code == "checksum_mismatch"):
			item.held = false
			s.requeue([]packedItem{item})
		case code == "checksum_mismatch":
			damaged = append(damaged, item)
		default:
			s.report(outcome, item.planned)
		}
	}
	if len(damaged) == 0 {
		return nil
	}
	s.requeue(damaged)
	return fmt.Errorf("%q was damaged on its way to the server: %w", damaged[0].Remote, errAgain)
}

func (s *packSender) post(ctx context.Context, body []byte, entries int) ([]entryResult, error) {
	size := int64(len(body))
	reader := newChunkReader(ctx, bytes.NewReader(body), size)
	defer func() { _, _ = reader.finish() }() // The buffer is about to be used again.
	response, err := s.Session.Open(ctx, "upload_pack", registry.Values{}, reader, size)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxPackReply))
	if err != nil {
		return nil, err
	}
	var reply struct {
		Items []entryResult `json:"items"`
	}
	if json.Unmarshal(text, &reply) != nil || len(reply.Items) != entries {
		return nil, failure.New(failure.OutcomeUnknown, "outcome unknown: the reply does not account for the files that were sent")
	}
	return reply.Items, nil
}

// resolve asks which of the unconfirmed items have arrived. The others are sent
// with the preconditions that they had, so nothing is replaced twice.
func (s *packSender) resolve(ctx context.Context) error {
	arrived := make([]*File, len(s.unconfirmed))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxStatRequests)
	for i, item := range s.unconfirmed {
		group.Go(func() error {
			remote, err := s.Stat(ctx, item.Remote)
			if err != nil && (endsUploads(err) || ctx.Err() != nil) {
				return err
			}
			if err == nil && remote.IsFolder() == item.Folder && remote.SHA256 == item.sha256 && !remote.Damaged {
				arrived[i] = &remote
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	var missing []packedItem
	for i, item := range s.unconfirmed {
		if arrived[i] != nil {
			outcome := item.outcome(nil)
			outcome.File = *arrived[i]
			s.report(outcome, item.planned)
		} else {
			missing = append(missing, item)
		}
	}
	if len(missing) == len(s.unconfirmed) {
		s.sizer.lost(s.unconfirmedSize)
	}
	s.unconfirmed = nil
	s.requeue(missing)
	return nil
}

func (s *packSender) requeue(packed []packedItem) {
	items := make([]Upload, 0, len(packed)+len(s.waiting))
	for _, item := range packed {
		item.Size = item.planned
		items = append(items, item.Upload)
	}
	s.waiting = append(items, s.waiting...)
}

func (s *packSender) report(outcome Outcome, planned int64) {
	s.Observer.Advance(planned)
	s.Observer.Done(outcome)
}

func (r entryResult) outcome(item packedItem) Outcome {
	switch r.Status {
	case Created, Replaced, Unchanged:
		outcome := item.outcome(nil)
		if !item.Heals {
			outcome.Status = r.Status
		}
		outcome.File = File{ID: r.ID, Path: item.Remote, Size: item.Size, SHA256: item.sha256, ETag: r.ETag}
		return outcome
	}
	return item.outcome(item.explainRace(httpx.ItemFailure(r.HTTPStatus, fmt.Appendf(nil, `{"error":%s}`, r.Error))))
}
