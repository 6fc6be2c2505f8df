package app

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/suggest"
)

// Annotations of commands.
const (
	// childNoun marks a group, and holds what its children are called.
	childNoun = "calternal_child"
	listMark  = "calternal_list"
)

// maxListed is how many names still make a readable hint.
const maxListed = 15

// Command is a named command of the root. Name and Summary are enough to list
// it, so Build runs only when the command line names it.
type Command struct {
	Name, Summary string
	// Build returns the whole command, with its flags and completions. An empty Use
	// or Short is filled in from Name and Summary.
	Build func(*App) *cobra.Command
}

// Subcommands returns the Group for a Command that only holds other commands.
func Subcommands(children ...*cobra.Command) *cobra.Command { return Group("", "", children...) }

// Group returns a command that only holds others. Alone it prints its help;
// with an unknown word it fails, with a suggestion.
func Group(use, short string, children ...*cobra.Command) *cobra.Command {
	return GroupOf("command", use, short, children...)
}

// GroupOf is Group for children that have another name than "command".
func GroupOf(noun, use, short string, children ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use:         use,
		Short:       short,
		Annotations: map[string]string{childNoun: noun},
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return UnknownChild(cmd, args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			// These flags show that a script meant to run something.
			if slices.ContainsFunc([]string{"confirm", "dry-run", "json", "jq", "columns", "format"}, cmd.Flags().Changed) {
				return failure.New(failure.Usage, "missing %s", noun).WithHint("%s", seeHelp(cmd))
			}
			return Help(cmd)
		},
	}
	group.AddCommand(children...)
	return group
}

func isGroup(cmd *cobra.Command) bool { return cmd.Annotations[childNoun] != "" }

// UnknownChild is the failure for a word that names nothing below cmd.
func UnknownChild(cmd *cobra.Command, word string) error {
	if !isGroup(cmd) {
		return failure.New(failure.Usage, "unexpected argument %q", word).WithHint("%s", seeHelp(cmd))
	}
	var names, aliases []string
	for _, child := range cmd.Commands() {
		if !child.Hidden {
			names, aliases = append(names, child.Name()), append(aliases, child.Aliases...)
		}
	}
	otherwise := seeHelp(cmd)
	if len(names) <= maxListed {
		otherwise = "choose one of " + strings.Join(names, ", ")
	}
	return Unknown(cmd.Annotations[childNoun], word, append(names, aliases...), otherwise)
}

// Unknown is the failure for a word that is none of names. Its hint is the
// nearest of them, or otherwise when none is near.
func Unknown(noun, word string, names []string, otherwise string) error {
	err := failure.New(failure.Usage, "unknown %s %q", noun, word)
	if near := suggest.Closest(word, names); near != "" {
		return err.WithHint("did you mean %q?", near)
	}
	if same := synonymIn(word, names); same != "" {
		return err.WithHint("did you mean %q? If not, %s", same, otherwise)
	}
	return err.WithHint("%s", otherwise)
}

// Args requires exactly the named arguments. A name in brackets is optional.
func Args(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > len(names) {
			return failure.New(failure.Usage, "unexpected argument %q", args[len(names)]).
				WithHint("usage: %s; quote a value that holds spaces", usageLine(cmd))
		}
		if len(args) < len(names) && !strings.HasPrefix(names[len(args)], "[") {
			return Missing(cmd, names[len(args)])
		}
		return nil
	}
}

// Missing is the failure for required arguments or flags that are absent.
func Missing(cmd *cobra.Command, names ...string) error {
	return failure.New(failure.Usage, "missing %s", strings.Join(names, " and ")).WithHint("usage: %s", usageLine(cmd))
}

// AcceptAll lets cmd take --all, as any command named list does. Other
// commands refuse it, since `logout --all` must not seem to have worked.
func AcceptAll(cmd *cobra.Command) *cobra.Command {
	if cmd.Annotations == nil {
		cmd.Annotations = map[string]string{}
	}
	cmd.Annotations[listMark] = "true"
	return cmd
}

func isList(cmd *cobra.Command) bool { return cmd.Name() == "list" || cmd.Annotations[listMark] != "" }

func seeHelp(cmd *cobra.Command) string { return "see '" + cmd.CommandPath() + " --help'" }

// CompleteFlag has a shell ask values for what may follow one of cmd's flags.
func CompleteFlag(cmd *cobra.Command, name string, values cobra.CompletionFunc) {
	// This fails only for a flag that is missing or already has a function.
	_ = cmd.RegisterFlagCompletionFunc(name, values)
}

// Choices is CompleteFlag for a fixed list.
func Choices(cmd *cobra.Command, name string, values ...string) {
	CompleteFlag(cmd, name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}
