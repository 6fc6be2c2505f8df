package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// chapter is one man page, and one part of the reference: the root, a
// top-level command or an area of actions.
type chapter struct {
	head *cobra.Command
	// sections are the commands below head that have no chapter of their own.
	sections []*cobra.Command
	// below are those that have.
	below []*cobra.Command
}

func chapters(head *cobra.Command) []chapter {
	c := chapter{head: head}
	c.gather(head)
	all := []chapter{c}
	for _, cmd := range c.below {
		all = append(all, chapters(cmd)...)
	}
	return all
}

func (c *chapter) gather(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		switch {
		case cmd.Hidden:
		case !parent.HasParent(), cmd.GroupID == "areas":
			c.below = append(c.below, cmd)
		default:
			c.sections = append(c.sections, cmd)
			c.gather(cmd)
		}
	}
}

// pageName is a man page's name, and also the anchor of a Markdown heading.
func pageName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

// summary is the line that lists a command. An action's is the first of its description.
func summary(cmd *cobra.Command) string {
	line, _, _ := strings.Cut(strings.TrimSpace(cmd.Short+"\n"+cmd.Long), "\n")
	return strings.TrimSuffix(line, ".")
}

// block is a run of help text: prose to be filled, or lines that keep their layout.
type block struct {
	lines    []string
	verbatim bool
}

// blocks parts text at empty lines, and where indentation starts or ends.
func blocks(text string) []block {
	var all []block
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		start := len(all)
		for line := range strings.Lines(paragraph) {
			line = strings.TrimRight(line, " \n")
			verbatim := strings.Contains(line, "  ")
			if line == "" {
				continue
			}
			if len(all) == start || all[len(all)-1].verbatim != verbatim {
				all = append(all, block{verbatim: verbatim})
			}
			last := &all[len(all)-1]
			last.lines = append(last.lines, line)
		}
	}
	return all
}

// outdent removes the margin that all the lines have.
func outdent(lines []string) string {
	margin := "\n  "
	if slices.ContainsFunc(lines, func(line string) bool { return !strings.HasPrefix(line, "  ") }) {
		margin = "\n"
	}
	return strings.Trim(strings.ReplaceAll("\n"+strings.Join(lines, "\n"), margin, "\n"), "\n")
}

func exampleLines(example string) []string {
	return strings.Split(strings.TrimRight(example, "\n"), "\n")
}
