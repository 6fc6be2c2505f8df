package output

import (
	"bufio"
	"strings"

	"github.com/rivo/uniseg"
)

// Section is a heading with the entries below it.
type Section struct {
	Heading string
	// Remark follows the heading, fainter.
	Remark string
	// Current stands out from the other sections.
	Current bool
	Entries []Entry
}

// Entry is one line of a Section. Labels line up across all sections.
type Entry struct{ Label, Text, Remark string }

// Outline prints sections for a person to read. A terminal gets lines that fit it.
func (p *Printer) Outline(sections []Section) error {
	w := page{bufio.NewWriter(p.stdout), p.screen}
	labels := 0
	for _, section := range sections {
		for _, entry := range section.Entries {
			labels = max(labels, uniseg.StringWidth(entry.Label))
		}
	}
	for i, section := range sections {
		if i > 0 && len(section.Entries)+len(sections[i-1].Entries) > 0 {
			w.line()
		}
		heading := bold
		if section.Current {
			heading = standout
		} else if len(section.Entries) == 0 {
			heading = dim
		}
		w.line(w.paint(heading, oneLine(section.Heading)), w.remark(section.Remark, uniseg.StringWidth(section.Heading)))
		for _, entry := range section.Entries {
			text, indent := oneLine(entry.Text), labels+2*len(gutter)
			if w.terminal {
				text = cut(text, max(minColumnWidth, w.width-indent))
			}
			w.line(gutter, oneLine(entry.Label), padding(entry.Label, labels), gutter, text, w.remark(entry.Remark, indent+uniseg.StringWidth(text)))
		}
	}
	return w.flush()
}

// remark is the faint end of a line that has used so many cells, if there is room.
func (w page) remark(text string, used int) string {
	text = oneLine(strings.TrimSpace(text))
	room := w.width - used - len(gutter)
	if text == "" || w.terminal && room < min(minColumnWidth, uniseg.StringWidth(text)) {
		return ""
	}
	if w.terminal {
		text = cut(text, room)
	}
	return gutter + w.paint(dim, text)
}
