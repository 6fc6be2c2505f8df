// Package syncer keeps a local folder and a folder of a Home in step.
//
// A run looks at both sides, plans, and changes nothing if a guard objects. It
// replaces and trashes on the server only by revision, and removes a local file
// only if the server still has the item, after taking it aside and finding it as
// it was last synced. What it could not see in full, it never reads as deleted.
// A step is recorded only once its data is on disk, so a run may be killed at any
// moment and the next one goes on.
package syncer

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/calternal/calternal/internal/syncer/state"
	"github.com/calternal/calternal/internal/transfer"
)

// passes is how often a run looks at two sides that change under it.
const passes = 3

// Syncer is an open pair. It runs one run at a time.
type Syncer struct {
	Pair Pair

	stateDir string
	remote   remote
	// journal is nil, and memory unread, until the first real run.
	journal *state.Journal
	memory  memory
}

// Open opens a pair. The first real run takes the pair's lock, until Close.
// The client's Observer hears of bytes and waits, and never Done; it may be nil.
func Open(stateDir, name string, client *transfer.Client) (*Syncer, error) {
	pair, err := Find(stateDir, name)
	if err != nil {
		return nil, err
	}
	return &Syncer{Pair: pair, stateDir: stateDir, remote: newRemote(client, pair.Remote)}, nil
}

// RunOnce opens a pair, runs it and closes it.
func RunOnce(ctx context.Context, stateDir, name string, client *transfer.Client, options Options) (Report, error) {
	s, err := Open(stateDir, name, client)
	if err != nil {
		return Report{}, err
	}
	report, err := s.Run(ctx, options)
	return report, cmp.Or(err, s.Close())
}

// Run brings the two sides in step once. A guard and the failures of single
// items are in the Report, and the error is one that ended the run.
func (s *Syncer) Run(ctx context.Context, options Options) (report Report, err error) {
	options.DryRun = options.DryRun || s.remote.Session.DryRun()
	if !options.DryRun {
		if err := s.lock(); err != nil {
			return report, err
		}
	}
	tell := func(item Item) {
		report.add(item)
		report.Items = append(report.Items, item)
	}
	var p *pass
	for n := 1; ; n++ {
		p = &pass{Syncer: s, options: options, first: n == 1, tell: tell}
		if err = p.run(ctx); err != nil || !p.again || n == passes {
			break
		}
		// Consent to a merge is not consent to deletions that turn up later.
		options.Resume = p.accepted.is(MassDeletion)
	}
	// An earlier pass's failures have been tried again, so only these stand.
	for _, item := range p.failures {
		tell(item)
	}
	report.Guard = p.guard
	if err = cmp.Or(ctx.Err(), err); options.DryRun || p.local == nil {
		return report, err
	}
	if s.memory.Guard = p.guard; p.guard == nil && err == nil {
		s.memory.LastRun, s.memory.Last, s.memory.Files = time.Now().UTC().Truncate(time.Second), report.Counts, p.files
	}
	return report, cmp.Or(err, state.SaveStatus(s.journal, s.memory))
}

func (s *Syncer) lock() error {
	if s.journal != nil {
		return nil
	}
	journal, err := state.Open(s.stateDir, s.Pair.Name)
	if err != nil {
		return err
	}
	// The name may have gone to another pair since Open.
	pair, err := Find(s.stateDir, s.Pair.Name)
	if err == nil && pair != s.Pair {
		err = errors.New("the pair was removed and added again; run the command again")
	}
	if err := cmp.Or(err, state.ReadStatus(s.stateDir, s.Pair.Name, &s.memory)); err != nil {
		return errors.Join(err, journal.Close())
	}
	s.journal = journal
	return nil
}

func (s *Syncer) snapshot() (state.Snapshot, error) {
	if s.journal == nil {
		return state.Load(s.stateDir, s.Pair.Name)
	}
	return s.journal.Snapshot(), nil
}

// Close releases the pair.
func (s *Syncer) Close() error {
	journal := s.journal
	if s.journal = nil; journal == nil {
		return nil
	}
	return journal.Close()
}
