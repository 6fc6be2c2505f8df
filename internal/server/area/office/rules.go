package office

import (
	"strings"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// CheckLimit returns an error if a table already has limit rows. rows is the table and a
// condition, as in "cards WHERE board = ?", and things names them in the error.
func CheckLimit(tx *store.Tx, things string, limit int, rows string, args ...any) error {
	count, err := store.Value[int](tx, "SELECT count(*) FROM "+rows, args...)
	if err == nil && count >= limit {
		return ErrLimit(things, limit)
	}
	return err
}

// Match returns an error unless version is the expected one, or expected is zero.
func Match(noun string, version, expected int64) error {
	if expected == 0 || expected == version {
		return nil
	}
	return fault.New(fault.Stale, "stale_revision", "the %s is at version %d, not %d", noun, version, expected).
		With("currentVersion", version).Hint("read it again, and make your change to what is there now")
}

// CheckColor refuses a color that is neither empty nor written as in #ff8800.
func CheckColor(color string) error {
	if color != "" && (len(color) != 7 || strings.TrimRight(color, "0123456789abcdefABCDEF") != "#") {
		return fault.Invalidf("a color must be written as in #ff8800")
	}
	return nil
}

// ErrLimit returns the error for things, as in "slides", that have reached their limit.
func ErrLimit(things string, limit int) error {
	return fault.New(fault.Conflict, "limit_reached", "there can be at most %d %s", limit, things).With("limit", limit).Hint("delete one first")
}

// Identifier returns an error unless name is safe to use unescaped in a URL, a page
// or a JSON path. what describes it in the error.
func Identifier(what, name string) error {
	if name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") != "" {
		return fault.Invalidf("the %s %q may hold only ASCII letters, digits, - and _", what, name)
	}
	return nil
}
