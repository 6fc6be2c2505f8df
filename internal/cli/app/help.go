package app

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Annotations that shape a command's help page.
const (
	// HelpPlaceholder, on a flag, names its value. The usage text of such a
	// flag is shown as it is, backquotes included.
	HelpPlaceholder = "calternal_placeholder"
	// HelpOmit, on a flag, keeps it out of the table but not out of completion.
	HelpOmit = "calternal_omit"
	// HelpArguments, on a command, holds a line of "NAME\tmeaning" for each argument.
	HelpArguments = "calternal_arguments"
	// HelpFooter, on a command, holds the last lines of the page.
	HelpFooter = "calternal_footer"
)

// Help prints cmd's page.
func Help(cmd *cobra.Command) error {
	var page Page
	page.Paragraph(cmp.Or(cmd.Long, cmd.Short))
	page.Paragraph("Usage: " + usageLine(cmd))
	for _, group := range cmd.Groups() {
		page.Table(group.Title, commandRows(cmd, group.ID))
	}
	page.Table("Commands", commandRows(cmd, ""))

	var rows []Row
	for line := range strings.Lines(cmd.Annotations[HelpArguments]) {
		name, meaning, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		rows = append(rows, Row{name, meaning})
	}
	title := "Flags"
	if len(rows) > 0 {
		title = "Arguments and flags"
	}
	page.Table(title, append(rows, flagRows(cmd)...))
	page.Block("Example", cmd.Example)

	footer := cmd.Annotations[HelpFooter]
	if cmd.HasParent() {
		footer = strings.TrimSpace(footer + "\nGlobal flags, such as --json, --jq, --server and --local: calternal --help")
	}
	page.Paragraph(footer)
	return page.Print(cmd.OutOrStdout())
}

func usageLine(cmd *cobra.Command) string {
	line := cmd.Use
	if cmd.HasParent() {
		line = cmd.Parent().CommandPath() + " " + line
	}
	if isGroup(cmd) && cmd.Use == cmd.Name() {
		line += " " + strings.ToUpper(cmd.Annotations[childNoun])
	}
	return line
}

func commandRows(cmd *cobra.Command, groupID string) []Row {
	var rows []Row
	for _, child := range cmd.Commands() {
		if child.GroupID == groupID && !child.Hidden {
			rows = append(rows, Row{child.Name(), child.Short})
		}
	}
	return rows
}

// flagRows lists cmd's own flags. Only the root owns the global ones.
func flagRows(cmd *cobra.Command) []Row {
	var rows []Row
	globals := cmd.Root().PersistentFlags()
	cmd.InitDefaultHelpFlag()
	cmd.Flags().SortFlags = false
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		_, omit := flag.Annotations[HelpOmit]
		if omit || flag.Hidden || cmd.HasParent() && globals.Lookup(flag.Name) == flag {
			return
		}
		name := strings.TrimSpace("--" + flag.Name + " " + placeholder(flag))
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		rows = append(rows, Row{name, flagMeaning(flag)})
	})
	return rows
}

func placeholder(flag *pflag.Flag) string {
	if given, ok := flag.Annotations[HelpPlaceholder]; ok {
		return given[0]
	}
	name, _ := pflag.UnquoteUsage(flag)
	switch name {
	case "string", "stringArray":
		return "TEXT"
	case "int":
		return "N"
	}
	return strings.ToUpper(name)
}

func flagMeaning(flag *pflag.Flag) string {
	if _, ok := flag.Annotations[HelpPlaceholder]; ok {
		return flag.Usage
	}
	_, meaning := pflag.UnquoteUsage(flag)
	switch flag.DefValue {
	case "", "0", "0s", "false", "[]":
		return meaning
	}
	return meaning + " (default " + strings.Trim(flag.DefValue, "[]") + ")"
}
