package office

import (
	"strings"

	"github.com/calternal/calternal/internal/server/fault"
)

// Identifier refuses a name of the caller's choosing unless it can stand as it is
// in a URL, a page or a path into JSON. field names it in the refusal.
func Identifier(field, name string) error {
	if name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") != "" {
		return fault.Invalidf("the %s %q may hold only ASCII letters, digits, - and _", field, name)
	}
	return nil
}
