package main

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/calternal/calternal/internal/cli/app"
)

func manPage(c chapter, date time.Time) string {
	var page roff
	name, topic := pageName(c.head), app.TopicOf(c.head)
	fmt.Fprintf(&page, ".TH %s 1 %s calternal \"Calternal Manual\"\n", strings.ToUpper(name), date.UTC().Format(time.DateOnly))
	// A flag that is broken over two lines cannot be searched for or pasted.
	page.WriteString(".nh\n.ad l\n")
	fmt.Fprintf(&page, ".SH NAME\n%s\n", escapeRoff(name+" - "+summary(c.head)))
	fmt.Fprintf(&page, ".SH SYNOPSIS\n\\fB%s\\fR\n", escapeRoff(topic.Usage))
	page.heading(".SH DESCRIPTION")
	page.text(topic.Description)
	page.text(topic.Footer)
	if len(topic.Options) > 0 {
		page.heading(".SH OPTIONS")
		page.options(topic.Options)
	}
	if len(c.below)+len(c.sections) > 0 {
		page.heading(".SH COMMANDS")
	}
	for _, cmd := range c.below {
		page.options([]app.Row{{Name: pageName(cmd) + "(1)", Meaning: summary(cmd)}})
	}
	for _, cmd := range c.sections {
		section := app.TopicOf(cmd)
		page.heading(`.SS "` + escapeRoff(section.Usage) + `"`)
		page.text(section.Description)
		page.options(section.Options)
		page.example(section.Example)
		page.text(section.Footer)
	}
	if topic.Example != "" {
		page.heading(".SH EXAMPLES")
		page.example(topic.Example)
	}
	if c.head.HasParent() {
		page.WriteString(".SH SEE ALSO\n.BR calternal (1),\nfor the global flags and the exit codes.\n")
	}
	return page.String()
}

type roff struct {
	strings.Builder
	// fresh is set after a heading, which starts a paragraph by itself.
	fresh bool
}

func (r *roff) heading(macro string) {
	r.WriteString(macro + "\n")
	r.fresh = true
}

func (r *roff) paragraph(format, text string) {
	if !r.fresh {
		r.WriteString(".PP\n")
	}
	fmt.Fprintf(r, format, escapeRoff(text))
	r.fresh = false
}

const verbatimFormat = ".RS 4\n.nf\n%s\n.fi\n.RE\n"

func (r *roff) text(text string) {
	for _, b := range blocks(text) {
		if b.verbatim {
			r.paragraph(verbatimFormat, outdent(b.lines))
		} else {
			r.paragraph("%s\n", strings.Join(b.lines, "\n"))
		}
	}
}

func (r *roff) example(example string) {
	if example != "" {
		r.paragraph(verbatimFormat, outdent(exampleLines(example)))
	}
}

func (r *roff) options(rows []app.Row) {
	for _, row := range rows {
		fmt.Fprintf(r, ".TP\n\\fB%s\\fR\n\\&%s\n", escapeRoff(row.Name), escapeRoff(strings.Join(strings.Fields(row.Meaning), " ")))
		r.fresh = false
	}
}

// escapeRoff keeps text from being read as a request, and keeps the characters
// of a command from being typeset as others that a shell would not take.
func escapeRoff(text string) string {
	const special = "\\-'\"`~^"
	spelled := [len(special)]string{`\e`, `\-`, `\(aq`, `\(dq`, `\(ga`, `\(ti`, `\(ha`}
	var escaped strings.Builder
	for at, r := range text {
		switch i := strings.IndexRune(special, r); {
		case i >= 0:
			escaped.WriteString(spelled[i])
		case r > unicode.MaxASCII:
			fmt.Fprintf(&escaped, `\[u%04X]`, r)
		case r == '.' && (at == 0 || text[at-1] == '\n'):
			escaped.WriteString(`\&.`)
		default:
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
