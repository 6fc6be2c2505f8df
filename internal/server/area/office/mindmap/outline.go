package mindmap

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/calternal/calternal/internal/server/fault"
)

// outline is the map as a Markdown list, which replace reads back unchanged.
func (m *Mindmap) outline() string {
	var out strings.Builder
	for _, node := range m.Nodes {
		out.WriteString(strings.Repeat("  ", node.Depth) + "- " + node.Text + "\n")
	}
	return out.String()
}

// replace makes a node of each line that is not blank, under the nearest line
// above that is indented less. Nodes keep their IDs where their text is still
// there, in order. After an error the map must be discarded.
func (m *Mindmap) replace(outline string) error {
	known := map[string][]string{}
	for _, node := range m.Nodes {
		known[node.Text] = append(known[node.Text], node.ID)
	}
	m.Nodes = nil
	var ancestors []int // their indents
	outline = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(outline, "\ufeff"))
	for i, line := range strings.Split(outline, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		indent, text := splitLine(line)
		for len(ancestors) > 0 && ancestors[len(ancestors)-1] >= indent {
			ancestors = ancestors[:len(ancestors)-1]
		}
		node, err := newNode(text, len(ancestors))
		if err != nil {
			return fault.Invalidf("line %d of the outline: %v", i+1, err)
		}
		if ids := known[node.Text]; len(ids) > 0 {
			node.ID, known[node.Text] = ids[0], ids[1:]
		}
		ancestors = append(ancestors, indent)
		if m.Nodes = append(m.Nodes, node); len(m.Nodes) > maxNodes {
			return m.check()
		}
	}
	if len(m.Nodes) == 0 {
		return fault.Invalidf("the outline is blank").Hint("write one node on each line")
	}
	return nil
}

// splitLine returns the column where a line starts, and its text without a bullet.
func splitLine(line string) (indent int, text string) {
	const tabStop = 4
	text = strings.TrimLeft(line, " \t\u00a0\u3000")
	for _, space := range line[:len(line)-len(text)] {
		if indent++; space == '\t' {
			indent += (tabStop - indent%tabStop) % tabStop
		}
	}
	for _, bullet := range []string{"- ", "* ", "+ ", "• "} {
		if rest, ok := strings.CutPrefix(text, bullet); ok {
			return indent, rest
		}
	}
	return indent, text
}

type topic struct {
	Text     string   `xml:"text,attr"`
	Children []*topic `xml:"outline"`
}

// writeOPML writes OPML 2.0. That needs an outline, so an empty map is its title alone.
func (m *Mindmap) writeOPML(w io.Writer, title string) error {
	path := []*topic{{}}
	for _, node := range m.Nodes {
		child, parent := &topic{Text: node.Text}, path[node.Depth]
		parent.Children = append(parent.Children, child)
		path = append(path[:node.Depth+1], child)
	}
	if len(m.Nodes) == 0 {
		path[0].Children = []*topic{{Text: title}}
	}
	document, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"opml"`
		Version string   `xml:"version,attr"`
		Title   string   `xml:"head>title"`
		Topics  []*topic `xml:"body>outline"`
	}{Version: "2.0", Title: title, Topics: path[0].Children}, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(document)+"\n")
	}
	return err
}
