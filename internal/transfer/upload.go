package transfer

import (
	"cmp"
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/calternal/calternal/internal/failure"
)

const (
	uploadsInFlight = 4
	// uploadsAhead is how far planning may run ahead of sending, so that the
	// total is known early and yet a huge tree is never all in memory.
	uploadsAhead = 1 << 13
)

// Upload is one planned change to a Home.
type Upload struct {
	Local, Remote string
	// Replaces is the etag of the file to replace. Without one, the upload only
	// creates, and a file that is in its way is a conflict.
	Replaces string
	// Size is the size that planning saw. The file is sent as it is when read.
	Size int64
	// Folder asks for an empty folder.
	Folder bool
	// Base is the content of the file to replace, if it is known.
	Base Content
	// Heals asks to send the content that the server should already have, as Base.
	Heals bool
	// SHA256, if it is known, is the local file's as of HashedAt, when reading it began.
	SHA256   string
	HashedAt time.Time

	// held is set when the Home has this content, so only its hash and time are sent.
	held     bool
	modified time.Time
	// whole is set once sending less than the whole file has failed.
	whole bool
	// unrelated is set once comparing has found nothing to build on in Base.
	unrelated bool
}

// Content identifies a file's bytes.
type Content struct {
	SHA256 string
	Size   int64
}

// outcome is the result of an upload that ended with err.
func (item Upload) outcome(err error) Outcome {
	outcome := Outcome{Local: item.Local, Remote: item.Remote, Status: Created, Size: item.Size, Err: err}
	switch {
	case err != nil:
		outcome.Status = Failed
	case item.Heals:
		outcome.Status = Healed
	case item.Replaces != "":
		outcome.Status = Replaced
	}
	return outcome
}

// UploadPlan calls send for each item. It returns early if send fails or ctx ends.
type UploadPlan func(ctx context.Context, send func(Upload) error) error

// UploadOptions tune how bytes are sent.
type UploadOptions struct {
	// ChunkSize is the most to send in one request. Zero lets the link decide.
	ChunkSize int64
}

// uploader is what the uploads of one run share.
type uploader struct {
	*Client
	sizer *requestSizer
	// spare holds the buffers of packs for the next ones, with room for them all.
	spare    chan []byte
	comparer comparer
	// cannotAsk is set once the server has refused to say what it holds.
	cannotAsk atomic.Bool
}

func (c *Client) newUploader(options UploadOptions) *uploader {
	return &uploader{Client: c, sizer: newRequestSizer(options.ChunkSize), spare: make(chan []byte, uploadsInFlight+1), comparer: comparer{client: c}}
}

// Upload carries out a plan, small files in packs and large ones by tus, and
// tells the Observer each outcome. An item that fails leaves the rest to go on.
// The error is the plan's own, or a failure that every item would meet.
func (c *Client) Upload(ctx context.Context, plan UploadPlan, options UploadOptions) error {
	u := c.newUploader(options)
	caller := ctx
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(uploadsInFlight + 1)
	queue := make(chan Upload, uploadsAhead)
	group.Go(func() error {
		defer close(queue)
		return plan(ctx, func(item Upload) error { return u.enqueue(ctx, item, queue) })
	})

	var batch []Upload
	var weight int64
	flush := func() {
		if items := batch; len(items) > 0 {
			group.Go(func() error { return u.sendSmall(ctx, items) })
		}
		batch, weight = nil, 0
	}
	for item := range queue {
		switch {
		case ctx.Err() != nil:
		case item.Size > maxPackedFile || u.mayBeDelta(item):
			group.Go(func() error { return u.sendAlone(ctx, item) })
		default:
			if weight+packWeight(item) > maxPackBytes || len(batch) == maxPackEntries {
				flush()
			}
			batch, weight = append(batch, item), weight+packWeight(item)
		}
	}
	flush()
	// An interrupt is reported as such, whatever the requests returned, since a rerun is
	// always safe.
	err := group.Wait()
	return cmp.Or(caller.Err(), err)
}

func (u *uploader) enqueue(ctx context.Context, item Upload, queue chan<- Upload) error {
	if u.Session.DryRun() {
		u.Observer.Done(item.outcome(nil))
		return nil
	}
	u.Observer.Expect(item.Size)
	select {
	case queue <- item:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// finishItem reports an item's outcome, unless its failure is the whole run's.
func (u *uploader) finishItem(ctx context.Context, outcome Outcome) error {
	if outcome.Err != nil && (ctx.Err() != nil || endsUploads(outcome.Err)) {
		return outcome.Err
	}
	u.Observer.Done(outcome)
	return nil
}

// endsUploads reports whether the items to come would fail as this one did.
func endsUploads(err error) bool {
	switch failure.From(err).Code {
	case failure.Unauthenticated, failure.Unavailable:
		return true
	case failure.OutcomeUnknown:
		return replyStatus(err) != http.StatusInternalServerError // which may be one item's
	}
	return false
}

// inDoubt reports a failure after which it is unknown whether a write took effect.
func inDoubt(err error) error {
	if !failure.Is(err, failure.Unavailable) && !failure.Is(err, failure.OutcomeUnknown) {
		return err
	}
	f := failure.From(err).WithHint("run the same command again; it skips what has arrived")
	if f.Code == failure.Unavailable {
		f.Code, f.Message = failure.OutcomeUnknown, "outcome unknown: "+f.Message
	}
	return f
}
