package transfer

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/calternal/calternal/internal/failure"
)

// Remote is a place in a Home, as a user wrote it.
type Remote struct {
	// Path is spelt as the server spells it. It is empty for the Home itself.
	Path string
	// Into is set by a trailing slash, which means "into this folder".
	Into bool
}

// ParseRemote reads a command's argument. An empty one is refused, so that an
// unset variable never means the whole Home.
func ParseRemote(text string) (Remote, error) {
	if text == "" {
		return Remote{}, failure.New(failure.Usage, "the remote path is empty").WithHint("write / for the top of your Home")
	}
	path, into := strings.CutSuffix(text, "/")
	if first, _, _ := strings.Cut(path, "/"); first == "." {
		return Remote{}, failure.New(failure.InvalidInput, "%q is not a remote path: a Home has no current folder", text).
			WithHint("write it from the top of your Home, as in Projects/Plan.md, or / for the top itself")
	}
	return Remote{Path: norm.NFC.String(strings.TrimPrefix(path, "/")), Into: into}, nil
}

// For returns the remote path for the copy of something called name.
func (r Remote) For(name string) string {
	if !r.Into {
		return r.Path
	}
	return Join(r.Path, name)
}

// Join is the remote path of relative below folder. It cleans nothing: a bad
// path is for the server to refuse, not for us to turn into another.
func Join(folder, relative string) string {
	return strings.TrimPrefix(folder+"/"+norm.NFC.String(relative), "/")
}

// MaxPath and maxName are the server's limits, in bytes.
const MaxPath, maxName = 1024, 255

// CheckName returns the error that the server would give for a path's last name, or
// for a path longer than room. That lets a dry run show it, and a bad folder be
// reported once instead of for each file in it.
func CheckName(path string, room int) error {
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
	return failure.New(failure.InvalidInput, "the server cannot store it: %s", reason)
}
