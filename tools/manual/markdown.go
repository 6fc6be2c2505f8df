package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
)

const preface = "# Command reference\n\n" +
	"Every command, as `--help` describes it. The packages hold the same text as man pages, such as `man calternal-put`.\n" +
	"`go run ./tools/manual` writes this page; to change it, change the command.\n"

func reference(root *cobra.Command) string {
	var page markdown
	page.WriteString(preface)
	for _, c := range chapters(root) {
		page.command("##", c.head)
		if listed := append(c.below, c.sections...); len(listed) > 0 {
			page.WriteString("\n| Command | Does |\n|---|---|\n")
			for _, cmd := range listed {
				name := strings.TrimPrefix(cmd.CommandPath(), c.head.CommandPath()+" ")
				fmt.Fprintf(&page, "| [%s](#%s) | %s |\n", name, pageName(cmd), escapeMarkdown(summary(cmd)))
			}
		}
		for _, cmd := range c.sections {
			page.command("###", cmd)
		}
	}
	return page.String()
}

type markdown struct{ strings.Builder }

func (m *markdown) command(heading string, cmd *cobra.Command) {
	topic := app.TopicOf(cmd)
	fmt.Fprintf(m, "\n%s %s\n\n`%s`\n", heading, cmd.CommandPath(), topic.Usage)
	m.text(topic.Description)
	if len(topic.Options) > 0 {
		m.WriteString("\n| Option | Meaning |\n|---|---|\n")
	}
	for _, row := range topic.Options {
		meaning := strings.Join(strings.Fields(row.Meaning), " ")
		fmt.Fprintf(m, "| `%s` | %s |\n", strings.ReplaceAll(row.Name, "|", `\|`), escapeMarkdown(meaning))
	}
	if topic.Example != "" {
		fmt.Fprintf(m, "\n```sh\n%s\n```\n", outdent(exampleLines(topic.Example)))
	}
	m.text(topic.Footer)
}

func (m *markdown) text(text string) {
	for _, b := range blocks(text) {
		if b.verbatim {
			fmt.Fprintf(m, "\n```\n%s\n```\n", outdent(b.lines))
		} else {
			fmt.Fprintf(m, "\n%s\n", escapeMarkdown(strings.Join(b.lines, " ")))
		}
	}
}

// escapeMarkdown keeps one line of help from being read as markup.
func escapeMarkdown(line string) string {
	var escaped strings.Builder
	for i, r := range line {
		if strings.ContainsRune("\\`*_[<|~&$", r) || i == 0 && strings.ContainsRune("#>+-", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}
