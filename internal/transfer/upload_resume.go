package transfer

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

// tusStatus is an upload's state as the server reports it.
type tusStatus struct {
	Offset    int64     `json:"offset"`
	CRC32C    string    `json:"crc32c"`
	State     string    `json:"state"`
	File      File      `json:"file"`
	ExpiresAt time.Time `json:"expires_at"`
}

// catchUp asks where the upload stands, and accepts the answer only if the
// server's bytes are the source's.
func (t *tusUpload) catchUp(ctx context.Context, span tusSpan) error {
	status, err := t.queryStatus(ctx)
	if err != nil {
		return err
	}
	if status.Offset == t.offset {
		t.sizer.lost(t.unanswered)
	}
	t.unanswered = 0
	if status.State == "done" && !t.finalSent {
		return lostUpload("an earlier run finished it")
	}
	if err := t.acceptOffset(ctx, span, status); err != nil {
		return err
	}
	if status.State == "conflict" {
		return t.resolveConflict(ctx, span, status)
	}
	t.stale, t.done, t.etag = false, status.State == "done", status.File.ETag
	return nil
}

func (t *tusUpload) queryStatus(ctx context.Context) (status tusStatus, _ error) {
	// A HEAD makes the server abort any request that still hangs on a dead connection, so
	// the offset stops changing. Its errors have no body, so get_upload reports them.
	if _, err := t.request(ctx, "head_upload", registry.Values{"id": t.id}, nil, 0); passing(err) {
		return status, err
	}
	status, err := invoke.Get[tusStatus](ctx, t.Session, "get_upload", registry.Values{"id": t.id})
	if ServerLacks(err) {
		return status, lostUpload("it has expired")
	}
	return status, err
}

// acceptOffset moves to the server's offset, if the server's CRC32C up to there
// matches the source's.
func (t *tusUpload) acceptOffset(ctx context.Context, span tusSpan, status tusStatus) error {
	if status.Offset < t.offset || status.Offset > span.end {
		return lostUpload("the server does not have the bytes that it acknowledged")
	}
	crc, err := extendCRC(ctx, t.crc, span, t.offset, status.Offset)
	if err != nil {
		return err
	}
	if crcText(crc) != status.CRC32C {
		return lostUpload("the bytes on the server differ from the source's")
	}
	t.offset, t.crc = status.Offset, crc
	t.count(t.offset)
	return nil
}

// resolveConflict handles a complete upload whose path was changed by someone else. An
// upload from an earlier run is retried with this run's precondition, since this run's
// plan has seen that change. A fresh ETag is never fetched to force the write.
func (t *tusUpload) resolveConflict(ctx context.Context, span tusSpan, status tusStatus) error {
	if t.resumed {
		if err := span.steady(); err != nil {
			return err
		}
		values := registry.Values{"id": t.id, "path": t.item.Remote}
		if t.item.Replaces != "" {
			values["if_match"] = t.item.Replaces
		}
		t.finalSent = true
		if _, err := t.Session.Call(ctx, "finish_upload", values); !failure.Is(err, failure.Conflict) {
			return err
		}
	}
	return failure.New(failure.Conflict, "%q changed on the server during the upload, and was left as it is; your bytes are kept as upload %s until %s",
		t.item.Remote, t.id, status.ExpiresAt.UTC().Format(time.RFC3339)).
		WithHint("store them under another name with 'calternal action uploads finish %s --path NAME --confirm'", t.id)
}

// discard frees the server's space early. If it fails, the upload expires.
func (t *tusUpload) discard(ctx context.Context) {
	_, _ = t.request(ctx, "terminate_upload", registry.Values{"id": t.id}, nil, 0)
	t.count(0)
}

func lostUpload(reason string) error {
	return failure.New(failure.Failed, "%w: %s", errUploadLost, reason).WithHint("run the command again")
}

// sendLarge uploads one file by tus, from wherever an earlier run left it.
func (u *uploader) sendLarge(ctx context.Context, item Upload) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	state, err := u.lockUploadState(item)
	if err != nil {
		return u.finishItem(ctx, item.outcome(err))
	}
	defer state.unlock()
	var etag string
	for range sourceReadings {
		if etag, err = u.sendFile(ctx, &item, state); RefusalCode(err) == "delta_unusable" {
			item.whole = true
		} else if !errors.Is(err, errUploadLost) && !errors.Is(err, errFileChanging) {
			break
		}
	}
	if err == nil {
		state.forget()
	}
	outcome := item.outcome(item.explainRace(err))
	outcome.File.ETag = etag
	return u.finishItem(ctx, outcome)
}

// sendFile is one try at the file as it is now. It updates the item's size, and
// returns the etag of what it stored.
func (u *uploader) sendFile(ctx context.Context, item *Upload, state *uploadState) (etag string, err error) {
	record, err := state.load()
	if err != nil {
		return "", err
	}
	source, err := openSource(item.Local)
	if err != nil {
		return "", err
	}
	defer source.Close()
	size, modified := source.info.Size(), source.info.ModTime()
	u.Observer.Expect(size - item.Size)
	if size != item.Size || item.Heals {
		item.Size, item.SHA256 = size, ""
	}
	if item.Heals {
		if err := cmp.Or(item.hashFrom(ctx, source), item.checkHeals(item.SHA256)); err != nil {
			return "", err
		}
	}

	sameFile := record.ID != "" && record.Size == size && record.ModifiedNS == modified.UnixNano()
	item.whole = item.whole || sameFile && record.Base == ""
	span, patch, err := u.spanOf(ctx, item, source)
	if err != nil {
		return "", err
	}
	u.Observer.Advance(size - span.end)
	defer func() {
		if err != nil {
			u.Observer.Advance(span.end - size)
		}
	}()

	t := &tusUpload{uploader: u, item: *item, id: record.ID}
	if record.ID != "" {
		if sameFile && record.Base == patch.base {
			t.resumed, t.stale = true, true
			if err := t.sendOrRewind(ctx, span); !errors.Is(err, errUploadLost) {
				return t.etag, err
			}
		}
		t.discard(ctx)
		state.forget()
		// The earlier run's last request may have landed after this run's plan.
		if remote, err := u.Stat(ctx, item.Remote); err == nil && remote.ETag != item.Replaces && item.matches(ctx, remote) {
			t.count(span.end)
			return remote.ETag, nil
		}
	}
	t = &tusUpload{uploader: u, item: *item, delta: patch}
	if size == 0 {
		// The file was emptied. Creating an upload of no bytes would complete it.
		err = t.create(ctx, unknownLength, modified)
	} else {
		err = t.create(ctx, span.end, modified)
	}
	if err != nil {
		return "", err
	}
	if err := state.save(uploadRecord{ID: t.id, Size: size, ModifiedNS: modified.UnixNano(), Base: patch.base}); err != nil {
		return "", err
	}
	err = t.sendOrRewind(ctx, span)
	return t.etag, err
}

// sendOrRewind takes back the progress of a try that fails.
func (t *tusUpload) sendOrRewind(ctx context.Context, span tusSpan) error {
	err := t.send(ctx, span)
	if err != nil {
		t.count(0)
	}
	return err
}
