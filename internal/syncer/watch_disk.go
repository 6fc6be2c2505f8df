package syncer

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
	"golang.org/x/text/unicode/norm"

	"github.com/calternal/calternal/internal/syncer/scan"
)

// diskWatch signals when something below root changes. An fsnotify watch covers one
// folder and keeps its old name after a move, so all watches are recreated together.
type diskWatch struct {
	root    string
	changed changeSignal
	log     WatchLog

	watcher *fsnotify.Watcher
	// watched is the root as it was when the watches were last set.
	watched fs.FileInfo
	rules   scan.Ignore
	readAt  time.Time
	// stale asks for new watches, and rulesStale for the rules to be read first.
	stale, rulesStale atomic.Bool
	refused           bool
}

func (d *diskWatch) inactive() bool { return d.watcher == nil }

func (d *diskWatch) close() {
	if d.watcher != nil {
		_ = d.watcher.Close() // It holds no data.
		d.watcher = nil
	}
}

// refresh recreates the watches if they may be out of date. It then signals a change,
// since one may have been missed in between.
func (d *diskWatch) refresh(rules func() scan.Ignore) {
	root, err := os.Stat(d.root)
	if err != nil {
		d.close() // The run has reported it.
		d.watched = nil
		return
	}
	due := !os.SameFile(root, d.watched) || time.Since(d.readAt) >= rescanEvery
	if !d.stale.Swap(false) && !due {
		return
	}
	d.close()
	if d.rulesStale.Swap(false) || due {
		d.rules, d.readAt = rules(), time.Now()
	}
	d.watched = root
	if err = d.start(d.rules); err == nil {
		d.changed.notify()
	} else {
		// An incomplete set would still use up watches and descriptors that others need.
		d.close()
	}
	switch was := d.refused; {
	case errors.Is(err, syscall.ENOSPC) && !was:
		d.log.Notice("the system has no watches left (raise fs.inotify.max_user_watches); scanning every " + pollEvery.String() + " instead")
	case err != nil && !was:
		d.log.Notice("cannot watch the folder (" + err.Error() + "); scanning every " + pollEvery.String() + " instead")
	case err == nil && was:
		d.log.Notice("watching the folder again")
	}
	d.refused = err != nil
}

func (d *diskWatch) start(ignore scan.Ignore) error {
	root, err := filepath.EvalSymlinks(d.root)
	if err != nil {
		return err
	}
	if d.watcher, err = fsnotify.NewWatcher(); err != nil {
		return err
	}
	ignored := func(path string, folder bool) bool {
		relative, err := filepath.Rel(root, path)
		return err == nil && path != root && ignore.Match(norm.NFC.String(filepath.ToSlash(relative)), folder)
	}
	go d.listen(d.watcher, root, ignored)
	// Each folder is watched before it is listed, so none that is made meanwhile is missed.
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil // A run reports what cannot be read.
		}
		if ignored(path, true) {
			return fs.SkipDir
		}
		if err = d.watcher.Add(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			return nil
		}
		return err
	})
}

// listen forwards events until the watcher is closed. A run's own writes cause events
// too, but the run that follows finds nothing to write, so there is no loop.
func (d *diskWatch) listen(watcher *fsnotify.Watcher, root string, ignored func(path string, folder bool) bool) {
	for {
		select {
		case event, open := <-watcher.Events:
			if !open {
				return
			}
			info, err := os.Lstat(event.Name)
			folder := err == nil && info.IsDir()
			if event.Name != filepath.Join(root, scan.MarkerName) && ignored(event.Name, folder) {
				continue
			}
			newRules := filepath.Base(event.Name) == scan.IgnoreName
			if newRules {
				d.rulesStale.Store(true)
			}
			// Windows reports a write to a folder whenever its content changes.
			if folder && event.Op != fsnotify.Write || event.Name == root || newRules {
				d.stale.Store(true)
			}
		case err, open := <-watcher.Errors:
			if !open {
				return
			}
			d.rulesStale.Store(true)
			if d.stale.Store(true); errors.Is(err, fsnotify.ErrEventOverflow) {
				d.log.Notice("more changed than the system could report; scanning the whole folder")
			}
		}
		d.changed.notify()
	}
}
