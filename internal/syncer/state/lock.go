package state

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/calternal/calternal/internal/failure"
)

// lockTimeout is longer than the moment for which Running holds the lock.
const lockTimeout, lockRetry = 250 * time.Millisecond, 10 * time.Millisecond

// lockPath is beside the pair's folder and is never removed, so that two
// processes cannot each hold a different file of that name.
func lockPath(stateDir, name string) string { return folder(stateDir, name) + ".lock" }

func lock(stateDir, name string) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	held := flock.New(lockPath(stateDir, name))
	if _, err := held.TryLockContext(ctx, lockRetry); errors.Is(err, context.DeadlineExceeded) {
		return nil, failure.New(failure.Conflict, "another calternal process is already syncing %q", name).
			WithHint("wait for that one to finish, or end it and run this command again")
	} else if err != nil {
		return nil, unwritable(err)
	}
	return held, nil
}

// Running reports whether a process has the pair's journal open.
func Running(stateDir, name string) bool {
	probe := flock.New(lockPath(stateDir, name), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free
}
