package atomicfile

import (
	"errors"
	"fmt"
	"runtime"
	"syscall"
	"time"
)

// RetryInUse calls rename, which moves or replaces the file at path. Windows refuses
// that while any program has the file open, as a reader or a virus scanner often
// does for a moment, so there it keeps trying for half a second.
func RetryInUse(path string, rename func() error) error {
	const accessDenied, sharingViolation = syscall.Errno(5), syscall.Errno(32)
	for tries := 25; ; tries-- {
		err := rename()
		if runtime.GOOS != "windows" || !errors.Is(err, accessDenied) && !errors.Is(err, sharingViolation) {
			return err
		}
		if tries == 0 {
			return fmt.Errorf("%q is open in another program, or is read-only: %w", path, errors.Unwrap(err))
		}
		time.Sleep(20 * time.Millisecond)
	}
}
