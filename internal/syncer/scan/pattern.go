package scan

import (
	"path"
	"strings"
	"unicode/utf8"
)

// anyFolders stands in a rule for ** between slashes. No other glob is spelled so.
const anyFolders = "**"

// rule is one line of an ignore file.
type rule struct {
	// globs are in the syntax of path.Match, one for each name of a path.
	globs []string
	// suffix ends every path that matches, so most others are rejected quickly.
	suffix                       string
	anchored, negated, forFolder bool
}

// parseRule reports false for a comment, a blank line and a malformed pattern,
// which in git matches nothing.
func parseRule(line string) (r rule, ok bool) {
	line = trimSpaces(strings.TrimSuffix(line, "\r"))
	if strings.HasPrefix(line, "#") {
		return r, false
	}
	line, r.negated = strings.CutPrefix(line, "!")
	line, r.forFolder = strings.CutSuffix(line, "/")
	r.anchored = strings.Contains(line, "/")
	line = strings.TrimPrefix(line, "/")
	if r.globs, ok = splitGlobs(line); !ok || line == "" {
		return r, false
	}
	if last := len(r.globs) - 1; r.globs[last] == anyFolders {
		// At the end it means all that is inside, but not the folder itself.
		r.globs = append(r.globs[:last], "*", anyFolders)
	} else {
		r.suffix = r.globs[last][strings.LastIndexAny(r.globs[last], `*?]\`)+1:]
	}
	return r, true
}

// trimSpaces drops the spaces at the end that no backslash protects.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

func splitGlobs(pattern string) (globs []string, ok bool) {
	var glob []byte
	end := func() {
		if len(glob) > 1 && strings.Trim(string(glob), "*") == "" {
			glob = []byte(anyFolders)
		}
		globs, glob = append(globs, string(glob)), nil
	}
	for pattern != "" {
		size := 1
		switch {
		case pattern == `\`:
			return nil, false
		case strings.HasPrefix(pattern, `\/`):
		case pattern[0] == '/':
			end()
		case pattern[0] == '\\':
			size = 2
			glob = append(glob, pattern[:size]...)
		case pattern[0] == '[':
			class, rest, ok := translateClass(pattern[1:])
			if !ok {
				return nil, false
			}
			glob, size = append(glob, class...), len(pattern)-len(rest)
		default:
			glob = append(glob, pattern[0])
		}
		pattern = pattern[size:]
	}
	end()
	return globs, true
}

// translateClass rewrites what follows a [ for path.Match, which knows neither !
// nor [:digit:], nor a bare ] or - as a member.
func translateClass(text string) (class, rest string, ok bool) {
	var members strings.Builder
	class = "["
	if strings.HasPrefix(text, "!") || strings.HasPrefix(text, "^") {
		class, text = "[^", text[1:]
	}
	next := func() string {
		text = strings.TrimPrefix(text, `\`)
		_, size := utf8.DecodeRuneInString(text)
		member := `\` + text[:size]
		text = text[size:]
		return member
	}
	for text != "" {
		if text[0] == ']' && members.Len() > 0 {
			return class + members.String() + "]", text[1:], true
		}
		if strings.HasPrefix(text, "[:") {
			inside, after, closed := strings.Cut(text[2:], "]")
			if name, named := strings.CutSuffix(inside, ":"); !closed || named && namedClass(name) == "" {
				break
			} else if named {
				members.WriteString(namedClass(name))
				text = after
				continue
			}
		}
		low := next()
		members.WriteString(low)
		if len(text) > 1 && text[0] == '-' && text[1] != ']' {
			text = text[1:]
			members.WriteString(low + "-" + next())
		}
	}
	return "", "", false
}

func namedClass(name string) string {
	return map[string]string{
		"alnum": "0-9A-Za-z", "alpha": "A-Za-z", "blank": " \t", "cntrl": "\x00-\x1f\x7f", "digit": "0-9", "graph": "!-~",
		"lower": "a-z", "print": " -~", "punct": "!-/:-@[-`{-~", "space": " \t\n\r", "upper": "A-Z", "xdigit": "0-9A-Fa-f",
	}[name]
}

// matches takes a path that is relative to the folder of the rule's file.
func (r *rule) matches(relative string, folder bool) bool {
	if r.forFolder && !folder || !strings.HasSuffix(relative, r.suffix) {
		return false
	}
	if !r.anchored {
		relative = relative[strings.LastIndexByte(relative, '/')+1:]
	}
	// Only the latest ** is backtracked, so no pattern takes exponential time.
	retryGlob, retryRest := -1, ""
	for i := 0; ; {
		if i < len(r.globs) && r.globs[i] == anyFolders {
			i++
			retryGlob, retryRest = i, relative
			continue
		}
		if relative == "" {
			return i == len(r.globs)
		}
		name, rest, _ := strings.Cut(relative, "/")
		if i < len(r.globs) {
			if matched, _ := path.Match(r.globs[i], name); matched {
				i, relative = i+1, rest
				continue
			}
		}
		if retryGlob < 0 {
			return false
		}
		_, retryRest, _ = strings.Cut(retryRest, "/")
		i, relative = retryGlob, retryRest
	}
}
