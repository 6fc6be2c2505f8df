// Package textfile reads text as editors and shells save it.
//
// The result is valid UTF-8 without a byte order mark. No character is ever
// replaced or dropped, line endings are kept, and reading is bounded.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/calternal/calternal/internal/failure"
)

// Read wraps these errors in a failure.InvalidInput.
var (
	ErrTooLarge = errors.New("larger than the limit")
	ErrNotText  = errors.New("not valid UTF-8 or UTF-16")
)

// Read returns all of r, which is UTF-8, or UTF-16 with a byte order mark. The
// limit applies to the result, so it is the same however the text was saved.
func Read(r io.Reader, limit int64) ([]byte, error) {
	// UTF-16 is at most twice as long as UTF-8, and a mark takes up to 3 bytes.
	rawLimit := 2*limit + 3
	raw, err := io.ReadAll(io.LimitReader(r, rawLimit+1))
	if err != nil {
		return nil, err
	}
	text := raw
	if int64(len(raw)) <= rawLimit {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	}
	switch {
	case int64(len(text)) > limit:
		return nil, failure.New(failure.InvalidInput, "the text is %w of %s", ErrTooLarge, formatSize(limit))
	case err != nil || !utf8.Valid(text) || hasReplacements(raw, text):
		return nil, failure.New(failure.InvalidInput, "the text is %w", ErrNotText).WithHint("save it as UTF-8")
	}
	return text, nil
}

// ReadFile is Read for the file at path.
func ReadFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(file, limit)
}

// hasReplacements reports whether text holds a U+FFFD that raw did not: the UTF-16
// decoder writes one for a broken character and reports no error.
func hasReplacements(raw, text []byte) bool {
	count := func(in []byte, s string) int { return bytes.Count(in, []byte(s)) }
	return count(text, "\ufffd") > count(raw, "\ufffd")+count(raw, "\xfd\xff")+count(raw, "\xff\xfd")
}

// formatSize formats a limit in the largest unit that needs no rounding.
func formatSize(limit int64) string {
	switch {
	case limit%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", limit>>20)
	case limit%(1<<10) == 0:
		return fmt.Sprintf("%d KiB", limit>>10)
	}
	return fmt.Sprintf("%d bytes", limit)
}
