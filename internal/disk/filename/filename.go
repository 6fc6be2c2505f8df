// Package filename knows which names a disk cannot hold, and words that failure.
//
// A Home allows names that Windows forbids, and keeps apart names that the usual
// disks of Windows and macOS treat as one.
package filename

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/calternal/calternal/internal/failure"
)

// Localize converts a relative, slash-separated path to this system's form. It
// refuses one that would lead out of its folder, or that the system would reject
// or silently read as another.
func Localize(path string) (string, error) {
	if runtime.GOOS == "windows" {
		if reason := windowsRefusal(path); reason != "" {
			return "", Refused(path, reason)
		}
	}
	local, err := filepath.Localize(path)
	if err != nil || local == "." {
		return "", Refused(path, "it is the name of a device, or not a plain path")
	}
	return local, nil
}

// windowsRefusal checks what filepath.Localize does not. It returns "" for a valid path.
func windowsRefusal(path string) string {
	if i := strings.IndexFunc(path, ReservedOnWindows); i >= 0 {
		return fmt.Sprintf("Windows does not allow %q", path[i])
	}
	if strings.Contains(path+"/", "./") || strings.Contains(path+"/", " /") {
		return "Windows drops a final dot or space"
	}
	return ""
}

// ReservedOnWindows reports whether Windows forbids r in every part of a path.
func ReservedOnWindows(r rune) bool { return r < ' ' || strings.ContainsRune(`\:*?"<>|`, r) }

// Fold returns the same key for all paths that differ only in case or in Unicode
// normalisation.
func Fold(path string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, norm.NFC.String(path))
}

// UsuallyFoldsCase is the assumption to make when the disk itself cannot be asked.
const UsuallyFoldsCase = runtime.GOOS == "windows" || runtime.GOOS == "darwin"

// Refused is the failure for a path that cannot exist on this disk.
func Refused(path, reason string) *failure.Error {
	return failure.New(failure.Failed, "this disk cannot hold the name %q: %s", path, reason).
		WithHint("get it alone under another name, or rename it with 'calternal mv'")
}

// Collision is the failure for a path that this disk treats as the same as other.
func Collision(path, other string) *failure.Error {
	f := Refused(path, fmt.Sprintf("it cannot be told apart from %q", other))
	f.Code = failure.Conflict
	return f
}

// Explain turns a file system's rejection of a name into Refused, as when a FAT
// disk is mounted on Linux. It returns any other error unchanged.
func Explain(path string, err error) error {
	for _, errno := range [...]syscall.Errno{syscall.EINVAL, syscall.EILSEQ, syscall.ENAMETOOLONG} {
		if errors.Is(err, errno) {
			return Refused(path, errno.Error())
		}
	}
	return err
}
