package app

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"
)

// Defer delays populate, which adds cmd's children or flags, until the command
// line ends at cmd or names a child that cmd does not have yet.
func (a *App) Defer(cmd *cobra.Command, populate func() error) { a.deferred[cmd] = populate }

// Mentions reports whether word is on the line, in any role.
func (a *App) Mentions(word string) bool { return slices.Contains(a.args, word) }

// AddMentionedFirst calls add(true) to add the children of parent that the command
// line mentions. It defers add(false), which adds the others, since they are
// needed only if the line names none of the first.
func (a *App) AddMentionedFirst(parent *cobra.Command, add func(mentioned bool)) {
	add(true)
	a.Defer(parent, func() error {
		add(false)
		return nil
	})
}

// AddLazy adds entry, which needs only what a listing shows, to parent. When
// the line names it, the result of build takes its place.
func (a *App) AddLazy(parent, entry *cobra.Command, build func() (*cobra.Command, error)) {
	// Cobra completes only the names of commands that can run.
	entry.Run = func(*cobra.Command, []string) {}
	parent.AddCommand(entry)
	a.Defer(entry, func() error {
		built, err := build()
		if err != nil {
			return err
		}
		built.GroupID = entry.GroupID
		parent.RemoveCommand(entry)
		parent.AddCommand(built)
		return nil
	})
}

// AddNamed adds c to a section of root, without building it.
func (a *App) AddNamed(root *cobra.Command, section string, c Command) {
	a.AddLazy(root, &cobra.Command{Use: c.Name, Short: c.Summary, GroupID: section}, func() (*cobra.Command, error) {
		cmd := c.Build(a)
		cmd.Use, cmd.Short = cmp.Or(cmd.Use, c.Name), cmp.Or(cmd.Short, c.Summary)
		return cmd, nil
	})
}

// Resolve builds the commands on the path that words name, and no others. It
// returns the last of them, and the words that are left for it.
func (a *App) Resolve(root *cobra.Command, words []string) (*cobra.Command, []string, error) {
	for {
		// Find fails only for a root that does not check its own arguments.
		cmd, rest, _ := root.Find(words)
		populate, ok := a.deferred[cmd]
		if !ok {
			return cmd, rest, nil
		}
		delete(a.deferred, cmd)
		if err := populate(); err != nil {
			return nil, nil, err
		}
	}
}
