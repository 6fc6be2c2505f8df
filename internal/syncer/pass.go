package syncer

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/unicode/norm"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/syncer/plan"
	"github.com/calternal/calternal/internal/syncer/scan"
	"github.com/calternal/calternal/internal/syncer/state"
	"github.com/calternal/calternal/internal/transfer"
)

// pass is one look at both sides, and what follows from it.
type pass struct {
	*Syncer
	options Options
	first   bool
	tell    func(Item)

	known state.Snapshot
	// base is the baseline to plan from. A guard takes it away, so that
	// resuming merges the two sides.
	base []plan.Synced
	// local is nil until both sides have been seen.
	local *scan.Result
	view  view
	// guard stops the pass, and accepted would have but for resuming.
	guard, accepted *Guard

	failures []Item
	// again is set when another look can do better.
	again bool
	// resumable is set when an earlier run left a part of a download.
	resumable bool
	// files is how many files the baseline has at the end.
	files int
}

func (p *pass) run(ctx context.Context) (err error) {
	if p.known, err = p.snapshot(); err != nil {
		return err
	}
	p.base = p.known.Base
	if err := p.look(ctx); err != nil {
		return err
	}
	steps, err := p.plan(ctx)
	if err != nil {
		p.local = nil
		return err
	}
	if p.guard == nil && steps.MassDeletion() {
		p.guard = massDeletion(steps)
	}
	if p.guard != nil && !p.options.Resume {
		p.guard.foresee(steps)
		if !p.options.DryRun {
			p.failures = nil
			return nil
		}
	}
	if p.options.Resume {
		p.accepted, p.guard = p.guard, nil
	}
	if p.options.DryRun {
		eachItem(steps, p.tell)
		return nil
	}
	if err := p.remember(ctx); err != nil {
		p.guard = p.accepted
		return err
	}
	p.files = countFiles(p.base)
	if len(steps.Steps) > 0 {
		err = p.execute(ctx, steps.Steps)
	}
	if err == nil && p.resumable {
		return p.dropPartials()
	}
	return err
}

// dropPartials removes the parts of files that have since been moved or deleted.
// Once no download is outstanding, every part that is left is one of those.
func (p *pass) dropPartials() error {
	if p.again || slices.ContainsFunc(p.failures, func(item Item) bool { return item.Action != Skip }) {
		p.memory.Unfinished = true
		return nil
	}
	root, err := os.OpenRoot(p.Pair.Local)
	if err != nil {
		return err
	}
	disk{root: root}.dropPartials()
	p.memory.Unfinished = false
	return root.Close()
}

// look reads both sides, and notes the first guard that objects to them.
func (p *pass) look(ctx context.Context) error {
	// Holding the root keeps a disk from being unmounted under the scan.
	root, absent := os.OpenRoot(p.Pair.Local)
	if absent == nil {
		defer root.Close()
	}
	if err := p.checkMarker(); err != nil {
		return err
	}
	now, err := p.remote.position(ctx, p.known.Origin.Server)
	if err != nil {
		return err
	}
	if now.History != historyWhole && now.History != historyPruned {
		p.object(serverChanged())
	}
	if absent == nil && p.memory.Unfinished && !p.options.DryRun && (p.guard == nil || p.options.Resume) {
		if err := p.recover(root); err != nil {
			return err
		}
	}

	local := &scan.Result{}
	both, running := errgroup.WithContext(ctx)
	both.Go(func() (err error) {
		p.view, err = p.remote.look(running, p.known, now)
		return err
	})
	if !errors.Is(absent, fs.ErrNotExist) {
		both.Go(func() (err error) {
			local, err = scan.Scan(running, p.Pair.Local, p.Pair.Remote, p.known.Known)
			return err
		})
	}
	if err := both.Wait(); err != nil {
		p.view = view{}
		return err
	}
	if p.view.missing || p.view.origin.Folder != p.known.Origin.Folder {
		p.object(remoteMissing(p.Pair, p.view.missing))
	}
	// Another folder may have taken the root's place during the scan.
	if err := p.checkMarker(); err != nil {
		return err
	}
	p.local = local
	return nil
}

func (p *pass) checkMarker() error {
	err := scan.CheckMarker(p.Pair.Local, p.Pair.ID)
	if errors.Is(err, scan.ErrNoMarker) || errors.Is(err, scan.ErrOtherMarker) {
		p.object(markerMissing(p.Pair, err))
		return nil
	}
	return err
}

func (p *pass) object(guard *Guard) { p.guard, p.base = cmp.Or(p.guard, guard), nil }

func (p *pass) recover(root *os.Root) error {
	copies, resumable, err := disk{root, label()}.recover(func(name string) string {
		row, _ := findSynced(p.base, norm.NFC.String(name))
		return row.Hash
	})
	for _, item := range copies {
		p.tell(item)
	}
	p.resumable, p.memory.Unfinished = resumable, resumable || err != nil
	return err
}

// plan also notes each path that cannot be synced as a failure.
func (p *pass) plan(ctx context.Context) (plan.Plan, error) {
	skip := func(path string, err error) {
		p.failures = append(p.failures, Item{Action: Skip, Path: path, Err: err})
	}
	for _, problem := range p.local.Problems {
		skip(problem.Path, problem.Err)
	}
	unseen := slices.Clip(p.local.Unseen)
	for i := range p.view.rows {
		row := &p.view.rows[i]
		if p.local.Ignore.Match(row.Path, row.Folder) {
			unseen = append(unseen, row.Path)
		} else if _, err := transfer.LocalName(row.Path); err != nil {
			unseen = append(unseen, row.Path)
			skip(row.Path, failure.From(err).WithHint("rename it with 'calternal mv', or list it in %s", scan.IgnoreName))
		}
	}
	in := plan.Input{Base: p.base, Local: p.local.Local, Remote: p.view.rows, Unseen: unseen, FoldsCase: p.local.FoldsCase, Label: label()}
	made := plan.Make(in)
	if purged, err := p.purged(ctx, made.Steps); err != nil {
		return made, err
	} else if len(purged) > 0 {
		made = p.spare(in, purged)
	}
	for _, problem := range made.Problems {
		skip(problem.Path, problem.Err)
	}
	return made, nil
}

// remember stores what was seen, and mends what an accepted guard objected to.
func (p *pass) remember(ctx context.Context) error {
	if p.view.missing {
		folder, err := p.remote.makeFolder(ctx)
		if err != nil {
			return err
		}
		p.view.origin.Folder = folder.ID
	}
	origin := p.view.origin
	batch := state.Batch{Origin: &origin, Remote: state.Diff(p.known.Remote, p.view.rows), Known: state.Diff(p.known.Known, p.local.Known)}
	if p.base == nil {
		batch.Base = state.Diff(p.known.Base, nil)
	}
	// The baseline must be gone before a marker vouches for a folder that lacks its files.
	if err := p.journal.Commit(&batch); err != nil || !p.accepted.is(MarkerMissing) {
		return err
	}
	return mark(p.Pair)
}

// label names this computer and the day in a conflict copy.
func label() string {
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	return strings.TrimSpace(host[:min(len(host), 32)] + " " + time.Now().Format(time.DateOnly))
}

func findSynced(base []plan.Synced, path string) (plan.Synced, bool) {
	i, found := slices.BinarySearchFunc(base, path, func(row plan.Synced, path string) int { return strings.Compare(row.Path, path) })
	if !found {
		return plan.Synced{}, false
	}
	return base[i], true
}

func countFiles(base []plan.Synced) (files int) {
	for i := range base {
		if !base[i].Folder {
			files++
		}
	}
	return files
}
