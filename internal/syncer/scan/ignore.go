package scan

import (
	"os"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/textfile"
	"github.com/calternal/calternal/internal/transfer"
)

// IgnoreName is the file that says, in gitignore's syntax, what to leave out of
// its folder. It is itself synced like any other.
const IgnoreName = ".calternalignore"

const maxIgnoreFile = 1 << 20

// Reserved reports whether a name is one of calternal's own, a root marker or an
// unfinished download. They are never synced, at any depth.
func Reserved(name string) bool {
	return strings.HasPrefix(name, ".") && (strings.EqualFold(name, MarkerName) || transfer.IsPartial(name))
}

// Ignore is the rules of a tree's ignore files, by the path of their folder. Case
// matters on every disk, so that all computers leave out the same files.
type Ignore map[string]*ruleSet

// Match reports whether a path, local or remote, is left out: by a rule, by being
// in a folder that is, or by a reserved name.
func (ig Ignore) Match(path string, folder bool) bool {
	rules := ig[""]
	for start := 0; ; {
		name, _, more := strings.Cut(path[start:], "/")
		end := start + len(name)
		if Reserved(name) || rules.excludes(path[:end], more || folder) {
			return true
		}
		if !more {
			return false
		}
		if nested := ig[path[:end]]; nested != nil {
			rules = nested
		}
		start = end + 1
	}
}

// ruleSet is one ignore file, and those of the folders above it. Nil is none.
type ruleSet struct {
	// prefix is the folder's path with a slash, or empty for the root.
	prefix string
	rules  []rule
	above  *ruleSet
}

// excludes lets the last matching rule of the nearest file decide.
func (set *ruleSet) excludes(path string, folder bool) bool {
	for ; set != nil; set = set.above {
		for i := range slices.Backward(set.rules) {
			if r := &set.rules[i]; r.matches(path[len(set.prefix):], folder) {
				return !r.negated
			}
		}
	}
	return false
}

func parseRules(text string) (rules []rule) {
	// Beside line feeds, a carriage return may be meant: macOS has files "Icon\r".
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	for line := range strings.SplitSeq(norm.NFC.String(text), "\n") {
		if r, ok := parseRule(line); ok {
			rules = append(rules, r)
		}
	}
	return rules
}

// readRules fails rather than go on without rules, which would upload what they
// keep private.
func readRules(path string) ([]rule, error) {
	var text []byte
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		err = errSpecial
	}
	if err == nil {
		text, err = textfile.ReadFile(path, maxIgnoreFile)
	}
	if err == nil && slices.Contains(text, 0) {
		err = textfile.ErrNotText // UTF-16 without a mark would match nothing.
	}
	if err != nil {
		return nil, failure.New(failure.InvalidInput, "cannot read %q, so nothing was synced: %w", path, cause(err)).
			WithHint("make it a readable UTF-8 text file, or remove it")
	}
	return parseRules(string(text)), nil
}
