package syncer

import (
	"context"
	"os"
	"path"
	"sync"
	"time"

	"github.com/calternal/calternal/internal/syncer/plan"
	"github.com/calternal/calternal/internal/syncer/state"
	"github.com/calternal/calternal/internal/transfer"
)

// recordEvery bounds the finished work that a kill makes the next run look at again.
const recordEvery = 500 * time.Millisecond

// ledger records finished steps in the journal, in batches.
type ledger struct {
	journal *state.Journal
	root    *os.Root

	mu    sync.Mutex
	batch state.Batch
	// folders have names in them that the batch counts on.
	folders map[string]bool
	// isFile says, for each path whose baseline has changed, whether it is now a file's.
	isFile map[string]bool
	// written has the IDs of the remote items that this pass has changed.
	written map[string]bool
}

// entry is what one step has changed.
type entry struct {
	// dropped is a path that leaves the baseline, and synced a row that joins it.
	dropped string
	synced  *plan.Synced
	// was and is are a remote item before and after. Either is nil if there is none.
	was, is *plan.Remote
	// names were made or removed on the disk.
	names []string
}

func (l *ledger) add(e entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e.dropped != "" {
		l.batch.Base.Drop(e.dropped)
		l.isFile[e.dropped] = false
	}
	if e.synced != nil {
		l.batch.Base.Put(*e.synced)
		l.isFile[e.synced.Path] = !e.synced.Folder
	}
	if e.was != nil {
		l.batch.Remote.Drop(e.was.Path)
		l.written[e.was.ID] = true
	}
	if e.is != nil {
		l.batch.Remote.Put(*e.is)
		l.written[e.is.ID] = true
	}
	for _, name := range e.names {
		l.folders[path.Dir(name)] = true
	}
}

// flush puts the disk's names in order first: after a power cut, a recorded
// download that is not there would read as deleted.
func (l *ledger) flush() error {
	l.mu.Lock()
	batch, changed := l.batch, l.folders
	l.batch, l.folders = state.Batch{}, map[string]bool{}
	l.mu.Unlock()
	var folders []string
	for folder := range changed {
		if info, err := l.root.Lstat(folder); err == nil && info.IsDir() {
			folders = append(folders, folder)
		}
	}
	if err := transfer.SyncFolders(l.root, folders...); err != nil {
		return err
	}
	return l.journal.Commit(&batch)
}

// keep records while work runs, and once more when it has ended. Work is
// cancelled if it cannot be recorded.
func (l *ledger) keep(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan error, 1)
	go func() { ended <- work(ctx) }()
	tick := time.NewTicker(recordEvery)
	defer tick.Stop()
	for {
		select {
		case err := <-ended:
			if unrecorded := l.flush(); unrecorded != nil {
				return unrecorded
			}
			return err
		case <-tick.C:
			if err := l.flush(); err != nil {
				cancel()
				<-ended
				return err
			}
		}
	}
}

// gained is how many more files the baseline has than it had.
func (l *ledger) gained(had []plan.Synced) (files int) {
	for path, isFile := range l.isFile {
		if row, found := findSynced(had, path); found && !row.Folder {
			files--
		}
		if isFile {
			files++
		}
	}
	return files
}
