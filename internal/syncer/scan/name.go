package scan

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/calternal/calternal/internal/failure"
)

// The server's limits, in bytes.
const maxName, maxPath = 255, 1024

// key is the spelling by which paths are compared.
func key(name string) string { return norm.NFC.String(name) }

// checkName refuses a path whose last name the server would, given the room that
// the pair's remote folder leaves.
func checkName(path string, room int) error {
	var reason string
	switch name := path[strings.LastIndexByte(path, '/')+1:]; {
	case !utf8.ValidString(name):
		reason = "its name is not UTF-8"
	case strings.ContainsFunc(name, unicode.IsControl):
		reason = "its name has a control character"
	case strings.Contains(name, `\`):
		reason = "its name has a backslash"
	case len(name) > maxName:
		reason = "its name is too long"
	case len(path) > room:
		reason = "its path is too long"
	default:
		return nil
	}
	return failure.New(failure.InvalidInput, "the server cannot store it: %s", reason).WithHint("rename it, or list it in %s", IgnoreName)
}

func twinOf(name string) error {
	return failure.New(failure.Conflict, "%+q is here too, and to the server the two spellings are one name", name).WithHint("rename one of them")
}
