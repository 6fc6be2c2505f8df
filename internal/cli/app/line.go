package app

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/suggest"
)

// peek finds a long flag's value before the line can be parsed. It cannot tell
// a flag from another flag's value, but Check refuses such a line anyway.
func (a *App) peek(name string) string {
	for i, arg := range a.args {
		if arg == "--" {
			break
		}
		if inline, ok := strings.CutPrefix(arg, "--"+name+"="); ok {
			return inline
		}
		if arg == "--"+name && i+1 < len(a.args) {
			return a.args[i+1]
		}
	}
	return ""
}

// WantsJSON reports whether the line has --json, even if it does not parse.
func (a *App) WantsJSON() bool {
	wants := a.JSON
	for _, arg := range a.args {
		if arg == "--" {
			break
		}
		if value, ok := strings.CutPrefix(arg, "--json="); ok {
			wants, _ = strconv.ParseBool(value)
		}
		wants = wants || arg == "--json"
	}
	return wants
}

// Check refuses the first mistake on a line that resolved to cmd. Beside
// unknown words, it catches what pflag would accept with another meaning than
// the user's: `--confirm false`, `--title --dry-run`, and a value given twice.
func (a *App) Check(cmd *cobra.Command) error {
	// This also merges the global flags into cmd's.
	cmd.InitDefaultHelpFlag()
	line := checker{cmd: cmd, rest: a.args, seen: map[*pflag.Flag]string{}}
	depth := 0
	cmd.VisitParents(func(*cobra.Command) { depth++ })
	for len(line.rest) > 0 {
		word := line.take()
		switch {
		case word == "--":
			return nil
		case len(word) > 1 && word[0] == '-':
			if err := line.flag(word); err != nil {
				return err
			}
		case depth > 0:
			depth--
		case isGroup(cmd):
			return a.unknownWord(cmd, word, line.rest)
		}
	}
	return nil
}

// unknownWord also recognises an area or an action that is in the wrong place, and the
// word that another program has for a command.
func (a *App) unknownWord(group *cobra.Command, word string, rest []string) error {
	unknown := failure.From(UnknownChild(group, word))
	actions, err := a.Registry()
	if err != nil || word == "" {
		return unknown
	}
	if action, err := actions.Action(word); err == nil {
		return unknown.WithHint("did you mean 'calternal action %s %s'?", action.Area, action.Verb)
	}
	var lines []string
	if !group.HasParent() && len(actions.Commands(word)) > 0 {
		lines = append(lines, "calternal action "+word)
	}
	if line := a.guess(group, word, rest); line != "" {
		lines = append(lines, line)
	}
	if len(lines) > 0 {
		return unknown.WithHint("did you mean '%s'?", strings.Join(lines, "' or '"))
	}
	return unknown
}

type checker struct {
	cmd  *cobra.Command
	rest []string
	seen map[*pflag.Flag]string
}

func (c *checker) take() string {
	word := c.rest[0]
	c.rest = c.rest[1:]
	return word
}

// lookup returns the flag that a word such as --name=value or -n names.
func (c *checker) lookup(word string) *pflag.Flag {
	name, _, _ := strings.Cut(word, "=")
	if long, ok := strings.CutPrefix(name, "--"); ok {
		return c.cmd.Flags().Lookup(long)
	}
	if len(name) == 2 && name[0] == '-' {
		return c.cmd.Flags().ShorthandLookup(name[1:])
	}
	return nil
}

func (c *checker) flag(word string) error {
	name, value, inline := strings.Cut(word, "=")
	flag := c.lookup(word)
	if flag == nil {
		return c.unknown(name)
	}
	isSwitch := flag.NoOptDefVal != ""
	switch {
	case inline:
		if _, err := strconv.ParseBool(value); err != nil && flag.Value.Type() == "bool" {
			return failure.New(failure.Usage, "%s is true or false, not %q", name, value).WithHint("write %s or %s=false", name, name)
		}
	case isSwitch:
		value = flag.NoOptDefVal
		if len(c.rest) > 0 {
			if meant, ok := booleanWord(c.rest[0]); ok {
				return failure.New(failure.Usage, "%s takes no separate value, so %q would become an argument", name, c.rest[0]).
					WithHint("write %s=%t; an argument that really is %q goes after --", name, meant, c.rest[0])
			}
		}
	case len(c.rest) == 0:
		return failure.New(failure.Usage, "%s needs a value", name).WithHint("write %s %s", name, placeholder(flag))
	default:
		value = c.take()
		if c.lookup(value) != nil {
			return failure.New(failure.Usage, "%s needs a value, and %s is a flag", name, value).
				WithHint("give the value; if it really is %q, write %s=%s", value, name, output.ShellQuote(value))
		}
	}
	_, isList := flag.Value.(pflag.SliceValue)
	if earlier, repeated := c.seen[flag]; repeated && !isList && (!isSwitch || earlier != value) {
		return failure.New(failure.Usage, "%s is given twice, but takes one value", name).WithHint("leave out one of them")
	}
	c.seen[flag] = value
	return nil
}

func (c *checker) unknown(name string) error {
	var names []string
	c.cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			names = append(names, flag.Name)
		}
	})
	err := failure.New(failure.Usage, "unknown flag %s for %q", name, c.cmd.CommandPath())
	if near := suggest.Closest(strings.TrimLeft(name, "-"), names); near != "" && len(name) > 2 {
		return err.WithHint("did you mean --%s?", near)
	}
	if isGroup(c.cmd) {
		return err.WithHint("a command's own flags go after its name; %s", seeHelp(c.cmd))
	}
	return err.WithHint("usage: %s; an argument that starts with - goes after --", usageLine(c.cmd))
}

// booleanWord leaves out 0 and 1, which are ordinary IDs on many servers.
func booleanWord(word string) (value, ok bool) {
	switch strings.ToLower(word) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}
