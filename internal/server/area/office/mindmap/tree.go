package mindmap

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// The limits of a mindmap.
const (
	maxNodes = 5000
	maxDepth = 32
	maxText  = 1000
	// maxOutline lets the outline fit in one reply, and in the request that replaces it, however it is escaped.
	maxOutline = 256 << 10
)

// Mindmap is the content of a mindmap. Its nodes are in reading order, so a branch
// is a node and the deeper ones that follow it, and a cycle cannot be stored.
type Mindmap struct {
	Nodes []Node `json:"nodes"`
}

// Node is one topic.
type Node struct {
	ID    string `json:"id"`
	Text  string `json:"text"`
	Depth int    `json:"depth" doc:"0 at the top"`
}

// Place is where a branch goes.
type Place struct {
	ParentID string `json:"parentId,omitempty" doc:"Its parent node; none for the top"`
	Position *int   `json:"position,omitempty" minimum:"0" doc:"Its place among siblings, from 0; else last"`
}

func newNode(text string, depth int) (Node, error) {
	text, err := oneLine(text)
	return Node{ID: store.NewID(), Text: text, Depth: depth}, err
}

// oneLine trims text, and refuses it unless both an outline and XML can hold it.
func oneLine(text string) (string, error) {
	text = strings.TrimSpace(text)
	invalid := func(r rune) bool { return unicode.IsControl(r) && r != '\t' || r == 0xfffe || r == 0xffff }
	if text == "" || utf8.RuneCountInString(text) > maxText || strings.ContainsFunc(text, invalid) {
		return "", fault.Invalidf("a node's text is one line of 1 to %d characters, with no control characters", maxText)
	}
	return text, nil
}

// branch returns the bounds of a node and its descendants.
func (m *Mindmap) branch(id string) (start, end int, err error) {
	start = slices.IndexFunc(m.Nodes, func(n Node) bool { return n.ID == id })
	if start < 0 {
		return 0, 0, fault.Missing("the mindmap has no node %q", id).Hint("see 'calternal action mindmap get'")
	}
	end = start + 1
	for end < len(m.Nodes) && m.Nodes[end].Depth > m.Nodes[start].Depth {
		end++
	}
	return start, end, nil
}

// cut removes a branch and returns it.
func (m *Mindmap) cut(id string) ([]Node, error) {
	start, end, err := m.branch(id)
	branch := slices.Clone(m.Nodes[start:end])
	m.Nodes = slices.Delete(m.Nodes, start, end)
	return branch, err
}

// insert puts a branch in, corrects its depths, and returns its first node.
func (m *Mindmap) insert(branch []Node, to Place) (Node, error) {
	first, end, depth := 0, len(m.Nodes), 0
	if to.ParentID != "" {
		parent, after, err := m.branch(to.ParentID)
		if err != nil {
			return Node{}, err
		}
		first, end, depth = parent+1, after, m.Nodes[parent].Depth+1
	}
	for i, siblings := first, 0; i < end && to.Position != nil; i++ {
		if m.Nodes[i].Depth == depth {
			if siblings == *to.Position {
				end = i
			}
			siblings++
		}
	}
	shift := depth - branch[0].Depth
	for i := range branch {
		branch[i].Depth += shift
	}
	m.Nodes = slices.Insert(m.Nodes, end, branch...)
	return branch[0], nil
}

// move moves a branch. After an error the branch may be missing, so the map must be
// discarded.
func (m *Mindmap) move(id string, to Place) (Node, error) {
	branch, err := m.cut(id)
	if err != nil {
		return Node{}, err
	}
	if slices.ContainsFunc(branch, func(n Node) bool { return n.ID == to.ParentID }) {
		return Node{}, fault.Invalidf("a node cannot move into its own branch").Hint("choose another parent")
	}
	return m.insert(branch, to)
}

func (m *Mindmap) check() error {
	deep := slices.ContainsFunc(m.Nodes, func(n Node) bool { return n.Depth >= maxDepth })
	if deep || len(m.Nodes) > maxNodes || len(m.outline()) > maxOutline {
		return fault.New(fault.TooLarge, "too_large", "a mindmap holds at most %d nodes on %d levels, in an outline of %d KiB",
			maxNodes, maxDepth, maxOutline>>10).Hint("split it into several mindmaps")
	}
	return nil
}
