package syncer

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/calternal/calternal/internal/disk/filename"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/syncer/plan"
	"github.com/calternal/calternal/internal/syncer/scan"
	"github.com/calternal/calternal/internal/syncer/state"
	"github.com/calternal/calternal/internal/transfer"
)

// progress is how far one step is.
type progress uint8

const (
	waiting progress = iota
	done
	failed
)

// executor carries out one plan.
type executor struct {
	*pass
	steps  []plan.Step
	disk   disk
	ledger *ledger
	// etags has the ETags that this pass's moves have given, by ID.
	etags sync.Map

	// mu guards progress and all that the pass tells.
	mu       sync.Mutex
	progress []progress
}

func (p *pass) execute(ctx context.Context, steps []plan.Step) error {
	root, err := os.OpenRoot(p.Pair.Local)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := scan.CheckMarker(p.Pair.Local, p.Pair.ID); err != nil {
		return failure.New(failure.Conflict, "%q changed during the run: %w", p.Pair.Local, err).WithHint("run the sync again")
	}
	x := &executor{pass: p, steps: steps, disk: disk{root, label()}, progress: make([]progress, len(steps))}
	x.ledger = &ledger{journal: p.journal, root: root, folders: map[string]bool{}, isFile: map[string]bool{}, written: map[string]bool{}}
	if slices.ContainsFunc(steps, func(s plan.Step) bool { return s.Op == plan.Download || s.Op == plan.DeleteLocal }) {
		p.memory.Unfinished = true
		if err := state.SaveStatus(p.journal, p.memory); err != nil {
			return err
		}
	}
	if p.first {
		x.awaitRules()
	}
	if err := x.ledger.keep(ctx, x.work); err != nil {
		return err
	}
	// A step that failed may have left a file aside.
	p.memory.Unfinished = p.memory.Unfinished && slices.Contains(x.progress, failed)
	p.files += x.ledger.gained(p.base)
	return x.passOwnChanges(ctx)
}

// awaitRules puts uploads off until the next pass when an ignore file is on its
// way here, so that what it keeps private is never sent.
func (x *executor) awaitRules() {
	if !slices.ContainsFunc(x.steps, func(s plan.Step) bool { return s.Op == plan.Download && path.Base(s.Path) == scan.IgnoreName }) {
		return
	}
	for i := range x.steps {
		if op := x.steps[i].Op; op == plan.Upload || op == plan.MkdirRemote {
			x.progress[i], x.again = failed, true
		}
	}
}

// passOwnChanges moves the cursor to the present if the log has gained one
// change for each item that this pass wrote. Each has at least one, so there is
// then no other, and the next run need not read them.
func (x *executor) passOwnChanges(ctx context.Context) error {
	if len(x.ledger.written) == 0 {
		return nil
	}
	now, err := x.remote.position(ctx, x.view.origin.Server)
	if err != nil || now.History != historyWhole || now.Pending != len(x.ledger.written) {
		return nil //nolint:nilerr // The work is done and recorded, and the log can be read next time.
	}
	origin := state.Origin{Server: now.Checkpoint, Folder: x.view.origin.Folder, Cursor: now.Cursor}
	x.view.origin = origin
	return x.journal.Commit(&state.Batch{Origin: &origin})
}

// work runs the phases: first what each can do in bulk, and then the rest in order.
func (x *executor) work(ctx context.Context) (err error) {
	for start, end := 0, 0; start < len(x.steps); start = end {
		phase := x.steps[start].Phase
		for end < len(x.steps) && x.steps[end].Phase == phase {
			end++
		}
		switch {
		case phase == plan.Baselines:
			// What is in step is worth recording even if the rest could not be done.
			err = cmp.Or(err, x.inOrder(context.WithoutCancel(ctx), start, end))
		case err != nil:
		case phase == plan.Deletions:
			err = x.trashInBulk(ctx, start, end)
		case phase == plan.NewFolders:
			err = x.upload(ctx, x.due(start, end, plan.MkdirRemote))
		case phase == plan.Moves:
			group, ctx := errgroup.WithContext(ctx)
			group.SetLimit(requestsAtOnce)
			for _, i := range x.due(start, end, plan.MoveRemote) {
				group.Go(func() error { return x.inOrder(ctx, i, i+1) })
			}
			err = group.Wait()
		case phase == plan.Transfers:
			// Downloads go first, so that a full Home does not hold them up.
			if err = x.download(ctx, x.due(start, end, plan.Download)); err == nil {
				err = x.uploadWhatFits(ctx, x.due(start, end, plan.Upload))
			}
			continue
		}
		if err == nil {
			err = x.inOrder(ctx, start, end)
		}
	}
	return err
}

// ready reports whether a step is still to do, and all that it needs is done.
// The server makes a folder's parents itself.
func (x *executor) ready(i int) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, need := range x.steps[i].Needs {
		sameBatch := x.steps[i].Op == plan.MkdirRemote && x.steps[need].Op == plan.MkdirRemote
		if x.progress[need] == failed {
			x.progress[i] = failed
		} else if x.progress[need] == waiting && !sameBatch {
			return false
		}
	}
	return x.progress[i] == waiting
}

// due returns the steps of one kind that are ready.
func (x *executor) due(start, end int, op plan.Op) (steps []int) {
	for i := start; i < end; i++ {
		if x.steps[i].Op == op && x.ready(i) {
			steps = append(steps, i)
		}
	}
	return steps
}

func (x *executor) inOrder(ctx context.Context, start, end int) error {
	for i := start; i < end && ctx.Err() == nil; i++ {
		if !x.ready(i) {
			continue
		}
		if err := x.step(ctx, i); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// step does one step alone. Its error is one that ends the run.
func (x *executor) step(ctx context.Context, i int) (err error) {
	s := &x.steps[i]
	e := entry{dropped: s.From, synced: s.Synced}
	switch s.Op {
	case plan.Forget:
		e = entry{dropped: s.Path}
	case plan.MkdirLocal:
		e.names, err = []string{s.Name}, filename.Explain(s.Name, x.disk.makeFolder(s.Name))
	case plan.MoveLocal:
		e.names = []string{s.Local.Name, s.Name}
		if x.local.FoldsCase && strings.EqualFold(s.From, s.Path) {
			err = x.disk.respell(s.Local.Name, s.Name)
		} else {
			err = filename.Explain(s.Name, transfer.RenameNew(x.disk.root, s.Local.Name, s.Name))
		}
	case plan.DeleteLocal:
		e = entry{dropped: s.Path, names: []string{s.Local.Name}}
		if !s.Local.Folder {
			err = x.disk.remove(s.Local.Name, s.Local.Hash)
		} else if err = x.disk.removeFolder(s.Local.Name); errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	case plan.MoveRemote:
		e, err = x.move(ctx, s)
	case plan.DeleteRemote:
		return x.trash(ctx, i, nil)
	case plan.MkdirRemote:
		return x.upload(ctx, []int{i})
	}
	return x.finish(i, e, err)
}

// finish records and tells how a step ended, unless its failure is one that
// every other would meet too, which it returns.
func (x *executor) finish(i int, e entry, err error) error {
	if failure.Is(err, failure.Unauthenticated) || failure.Is(err, failure.Unavailable) || failure.Is(err, failure.Interrupted) {
		return err
	}
	item, shown := itemOf(&x.steps[i])
	if err == nil {
		x.ledger.add(e)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if err == nil {
		if x.progress[i] = done; shown {
			x.tell(item)
		}
		return nil
	}
	if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		err = edited(cmp.Or(item.From, item.Path))
	}
	// Looking again tells what has changed, and whether a write took effect.
	code := failure.From(err).Code
	x.again = x.again || code == failure.Conflict || code == failure.NotFound || code == failure.OutcomeUnknown
	item.Err, x.progress[i] = err, failed
	x.failures = append(x.failures, item)
	return nil
}
