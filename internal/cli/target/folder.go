package target

import (
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/server"
)

// OpenFolder opens a data folder, and announces one that it created or upgraded. The
// caller closes it.
func (r *Resolver) OpenFolder(ctx context.Context, dir string, options server.Options) (*server.Server, error) {
	if output.IsTerminal(r.env.Stderr) {
		options.Progress = r.upgradeProgress(dir)
	}
	folder, err := server.Open(ctx, dir, options)
	switch {
	case errors.Is(err, server.ErrNoData):
		return nil, failure.New(failure.NotFound, "there is no data folder at %s", dir).
			WithHint("check the path; only a write or 'calternal serve' creates a data folder")
	case errors.Is(err, server.ErrForeign):
		return nil, failure.New(failure.Usage, "%s is not a data folder, and holds other files", dir).
			WithHint("name a data folder, or a new or empty folder")
	case errors.Is(err, syscall.ENOTDIR):
		return nil, failure.New(failure.Usage, "%s is not a folder", dir).
			WithHint("name a data folder, or a new or empty folder")
	case errors.Is(err, server.ErrNewer):
		return nil, failure.New(failure.Failed, "the data folder %s was written by a newer calternal", dir).
			WithHint("upgrade calternal")
	case server.Hint(err) != "":
		return nil, failure.New(failure.Unavailable, "%w", err).WithHint("%s", server.Hint(err))
	case err != nil:
		return nil, err
	}
	if folder.Created() {
		r.notify("created a data folder at %s", dir)
	}
	if snapshot := folder.UpgradeSnapshot(); snapshot != "" {
		r.notify("upgraded the data folder; its earlier database is kept as %s for %d days, or until a file is removed for good",
			snapshot, server.SnapshotRetention/(24*time.Hour))
	}
	return folder, nil
}

// upgradeProgress prints a line when a step begins, and then every two seconds.
func (r *Resolver) upgradeProgress(dir string) func(step string, done, total int) {
	var lastStep string
	var lastShown time.Time
	return func(step string, done, total int) {
		switch {
		case step != lastStep:
			r.notify("upgrading %s: %s", dir, step)
		case total > 0 && time.Since(lastShown) >= 2*time.Second:
			r.notify("upgrading %s: %s, %d%%", dir, step, 100*done/total)
		default:
			return
		}
		lastStep, lastShown = step, time.Now()
	}
}
