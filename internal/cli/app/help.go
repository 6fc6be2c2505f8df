package app

import (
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
	// HelpBrief, on a command, holds a shorter description. The page of such a
	// command is abridged until it fits a screen.
	HelpBrief = "calternal_brief"
	// HelpMore, on a command, replaces the line that says where to read on.
	HelpMore = "calternal_more"
)

// GlobalFlagsHelp says where the flags of every command are explained.
const GlobalFlagsHelp = "Global flags, such as --json, --jq, --server and --local: calternal --help"

// Help prints cmd's page.
func Help(cmd *cobra.Command) error {
	topic := TopicOf(cmd)
	page := layOut(cmd, topic, nil)
	if brief := cmd.Annotations[HelpBrief]; brief != "" && !page.fits() {
		topic.Description = brief
		page = abridge(cmd, topic)
	}
	return page.Print(cmd.OutOrStdout())
}

// abridge shortens a page until it fits a screen. It first cuts each option's
// meaning to one sentence, and then drops the meanings of the last options. Every
// option keeps its name.
func abridge(cmd *cobra.Command, topic Topic) Page {
	if page := layOut(cmd, topic, nil); page.fits() {
		return page
	}
	rows := clipped(topic.Options)
	for kept := min(len(rows), PageHeight); kept > 0; kept-- {
		topic.Options = rows[:kept]
		if page := layOut(cmd, topic, rows[kept:]); page.fits() {
			return page
		}
	}
	topic.Options = rows
	return layOut(cmd, topic, nil)
}

// layOut builds a page. The options in further are listed by name only.
func layOut(cmd *cobra.Command, topic Topic, further []Row) Page {
	var page Page
	page.Paragraph(topic.Description)
	page.Paragraph("Usage: " + topic.Usage)
	for _, group := range cmd.Groups() {
		page.Table(group.Title, commandRows(cmd, group.ID))
	}
	page.Table("Commands", commandRows(cmd, ""))
	title := "Flags"
	if cmd.Annotations[HelpArguments] != "" {
		title = "Arguments and flags"
	}
	page.Table(title, topic.Options)
	page.names(further)
	page.Block("Example", topic.Example)

	more := cmd.Annotations[HelpMore]
	if more == "" && cmd.HasParent() {
		more = GlobalFlagsHelp
	}
	page.Paragraph(strings.TrimSpace(topic.Footer + "\n" + more))
	return page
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
