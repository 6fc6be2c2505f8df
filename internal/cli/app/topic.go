package app

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
)

// Topic is what a command's help says, before it is laid out.
type Topic struct {
	Description, Usage string
	// Options are the arguments that need explaining, and then the flags.
	Options         []Row
	Example, Footer string
}

// TopicOf describes cmd. Only the root's options include the global flags.
func TopicOf(cmd *cobra.Command) Topic {
	var rows []Row
	for line := range strings.Lines(cmd.Annotations[HelpArguments]) {
		name, meaning, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		rows = append(rows, Row{name, meaning})
	}
	return Topic{
		Description: cmp.Or(cmd.Long, cmd.Short), Usage: usageLine(cmd), Options: append(rows, flagRows(cmd)...),
		Example: cmd.Example, Footer: cmd.Annotations[HelpFooter],
	}
}
