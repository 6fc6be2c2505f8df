package syncer

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/syncer/plan"
	"github.com/calternal/calternal/internal/transfer"
)

// fewFiles is the most files that are asked about one by one, where a listing would do.
const fewFiles = 50

// relay hands each outcome to a function, and all else to the user's Observer.
type relay struct {
	transfer.Observer
	done func(transfer.Outcome)
}

func (r relay) Done(outcome transfer.Outcome) { r.done(outcome) }

// client returns a client that finishes each step with the entry that its
// transfer gave.
func (x *executor) client(due []int, record func(*plan.Step, transfer.File) (entry, error)) *transfer.Client {
	steps := make(map[string]int, len(due))
	for _, i := range due {
		steps[x.remote.prefix+x.steps[i].Path] = i
	}
	client := *x.remote.Client
	client.Observer = relay{client.Observer, func(outcome transfer.Outcome) {
		i := steps[outcome.Remote]
		e, err := entry{}, outcome.Err
		if err == nil {
			e, err = record(&x.steps[i], outcome.File)
		}
		if err := x.finish(i, e, err); err != nil {
			// The transfer goes on, so this is the item's failure, to be looked at again.
			_ = x.finish(i, e, failure.New(failure.OutcomeUnknown, "%s", err))
		}
	}}
	return &client
}

// uploadWhatFits goes on with the smaller files when the Home has no room for
// all, so that one large file does not hold up every note. It still fails then.
func (x *executor) uploadWhatFits(ctx context.Context, due []int) error {
	err := x.upload(ctx, due)
	if len(due) == 1 || transfer.RefusalCode(err) != "storage_full" {
		return err
	}
	left := slices.DeleteFunc(due, func(i int) bool { return !x.ready(i) })
	slices.SortStableFunc(left, func(i, j int) int { return cmp.Compare(x.steps[i].Local.Size, x.steps[j].Local.Size) })
	if err := x.uploadWhatFits(ctx, left[:len(left)/2]); err != nil {
		return err
	}
	return x.uploadWhatFits(ctx, left[len(left)/2:])
}

// upload sends files, or makes folders.
func (x *executor) upload(ctx context.Context, due []int) error {
	client := x.client(due, func(s *plan.Step, file transfer.File) (entry, error) {
		return x.uploaded(ctx, s, file)
	})
	return client.Upload(ctx, func(_ context.Context, send func(transfer.Upload) error) error {
		for _, i := range due {
			s := &x.steps[i]
			item := transfer.Upload{Remote: x.remote.prefix + s.Path, Folder: s.Op == plan.MkdirRemote}
			if !item.Folder {
				item.Local, item.Size = filepath.Join(x.Pair.Local, s.Local.Name), s.Local.Size
			}
			if !item.Folder && s.Remote != nil {
				item.Replaces = x.etag(s.Remote)
			}
			if err := send(item); err != nil {
				return err
			}
		}
		return nil
	}, transfer.UploadOptions{})
}

// uploaded takes what was sent for the baseline, which may be a later version
// than the scan saw.
func (x *executor) uploaded(ctx context.Context, s *plan.Step, file transfer.File) (entry, error) {
	if file.ID == "" {
		stored, err := x.remote.Stat(ctx, x.remote.prefix+s.Path)
		if err != nil {
			return entry{}, err
		}
		if stored.ETag != file.ETag {
			return entry{}, edited(s.Path)
		}
		file = stored
	}
	is, _ := x.remote.row(file)
	is.Folder = s.Op == plan.MkdirRemote
	e := entry{synced: new(is.Synced()), is: &is}
	if s.Remote != nil && s.Remote.ETag == is.ETag {
		e.is = nil // The file was changed back in time, and the server has not changed.
	}
	return e, nil
}

func (x *executor) download(ctx context.Context, due []int) error {
	if err := x.learnTimes(ctx, due); err != nil {
		return err
	}
	client := x.client(due, func(s *plan.Step, file transfer.File) (entry, error) {
		// The file is as it arrived, which may be a later version than was planned.
		row, _ := x.remote.row(file)
		return entry{synced: new(row.Synced()), names: []string{s.Name}}, nil
	})
	return client.Download(ctx, func(yield func(transfer.Wanted, error) bool) {
		for _, i := range due {
			s := &x.steps[i]
			file := transfer.File{ID: s.Remote.ID, Path: x.remote.prefix + s.Path, Size: s.Remote.Size, SHA256: s.Remote.Hash,
				ETag: x.etag(s.Remote), ModifiedAt: x.view.modified[s.Remote.ID]}
			if !yield(transfer.Wanted{File: file, To: x.destination(s)}, nil) {
				return
			}
		}
	})
}

func (x *executor) destination(s *plan.Step) transfer.Destination {
	to := transfer.Destination{Root: x.disk.root, Name: filepath.FromSlash(s.Name)}
	if s.Local == nil {
		return to
	}
	// The new version keeps the permissions of the old.
	if info, err := x.disk.root.Lstat(s.Name); err == nil && info.Mode().IsRegular() {
		to.Replace = info
	}
	to.Take = func(temp string) error {
		kept, err := x.disk.replace(s.Name, s.Local.Hash, temp)
		if err == nil && kept != "" {
			x.mu.Lock()
			defer x.mu.Unlock()
			x.again = true // to upload the copy
			x.tell(Item{Action: Conflict, Path: kept, From: s.Path})
		}
		return err
	}
	return to
}

// learnTimes fetches the modification times of files that an earlier run listed
// and did not download. The journal has no times, as nothing is decided by them.
func (x *executor) learnTimes(ctx context.Context, due []int) error {
	var unknown []string
	for _, i := range due {
		if _, known := x.view.modified[x.steps[i].Remote.ID]; !known {
			unknown = append(unknown, x.remote.prefix+x.steps[i].Path)
		}
	}
	if len(unknown) > fewFiles {
		for file, err := range x.remote.Walk(ctx, x.remote.folder) {
			if err != nil {
				return err
			}
			x.view.modified[file.ID] = file.ModifiedAt
		}
		return nil
	}
	for _, path := range unknown {
		file, err := x.remote.Stat(ctx, path)
		if err != nil && !transfer.ServerLacks(err) {
			return err
		}
		x.view.modified[file.ID] = file.ModifiedAt
	}
	return nil
}
