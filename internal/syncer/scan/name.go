package scan

import (
	"golang.org/x/text/unicode/norm"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/transfer"
)

// key is the spelling by which paths are compared.
func key(name string) string { return norm.NFC.String(name) }

// checkName refuses a path that the server cannot store. room is the length that the
// pair's remote folder leaves for it.
func checkName(path string, room int) error {
	if err := transfer.CheckName(path, room); err != nil {
		return failure.From(err).WithHint("rename it, or list it in %s", IgnoreName)
	}
	return nil
}

func errSameName(name string) error {
	return failure.New(failure.Conflict, "%+q is here too, and to the server the two spellings are one name", name).WithHint("rename one of them")
}
