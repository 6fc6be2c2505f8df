package reminders

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/calternal/calternal/internal/format/markdown"
	"github.com/calternal/calternal/internal/server/fault"
)

// ReminderBlock is the block that a reminder is on, as the Note has it now.
type ReminderBlock struct {
	State string `json:"state" enum:"present,gone" doc:"Gone once the block is removed or, if it has no ^id, reworded"`
	Line  int    `json:"line,omitempty" doc:"Where it starts in the file, from 1"`
	ID    string `json:"id,omitempty" doc:"Its ^id, without the caret"`
	Text  string `json:"text" doc:"Its first 300 characters; if it is gone, as they were when the reminder was set"`
}

// blockRef identifies a block across edits of its Note: by its ^id, or else by its
// text.
type blockRef struct {
	ID      string `json:"id,omitempty"`
	Excerpt string `json:"excerpt"`
	Text    string `json:"text"`
	// The remaining fields tell identical blocks apart. Before and After are the
	// digests of its neighbours, and it was number Nth among Duplicates such blocks.
	Before     string `json:"before"`
	After      string `json:"after"`
	Nth        int    `json:"nth"`
	Duplicates int    `json:"twins"`
}

// outline is a Note's blocks, indexed by text and by ID.
type outline struct {
	blocks       []markdown.Block
	digests      []string
	byText, byID map[string][]int
}

func outlineOf(blocks []markdown.Block) *outline {
	o := &outline{blocks: blocks, byText: map[string][]int{}, byID: map[string][]int{}}
	for i, block := range blocks {
		sum := sha256.Sum256([]byte(norm.NFC.String(block.Text)))
		digest := fmt.Sprintf("%x", sum[:12])
		o.digests, o.byText[digest] = append(o.digests, digest), append(o.byText[digest], i)
		if block.ID != "" {
			o.byID[block.ID] = append(o.byID[block.ID], i)
		}
	}
	return o
}

// digest returns the digest of block i, or "" past either end of the Note.
func (o *outline) digest(i int) string {
	if i < 0 || i >= len(o.digests) {
		return ""
	}
	return o.digests[i]
}

func excerpt(text string) string { return fmt.Sprintf("%.300s", text) }

func (o *outline) ref(i int) blockRef {
	m := blockRef{ID: o.blocks[i].ID, Excerpt: excerpt(o.blocks[i].Text), Text: o.digest(i), Before: o.digest(i - 1), After: o.digest(i + 1)}
	duplicates := o.candidates(m)
	m.Nth, m.Duplicates = slices.Index(duplicates, i), len(duplicates)
	return m
}

func (o *outline) candidates(m blockRef) []int {
	if named := o.byID[m.ID]; len(named) > 0 {
		return named
	}
	return o.byText[m.Text]
}

// resolve finds the block that m identifies. Among duplicates it takes the one most
// like the original. If a duplicate has been removed, the match must still have one
// of the original's neighbours, or the reminder could jump to another block.
func (o *outline) resolve(m blockRef) ReminderBlock {
	duplicates := o.candidates(m)
	found, best := -1, -1
	if len(duplicates) < m.Duplicates {
		best = 0
	}
	for nth, i := range duplicates {
		score := 0
		for _, alike := range []bool{o.digest(i-1) == m.Before, o.digest(i+1) == m.After, m.ID != "" && o.digest(i) == m.Text} {
			if alike {
				score += 2
			}
		}
		// While the number of duplicates is unchanged, the position among them outweighs
		// one matching neighbour.
		if nth == m.Nth && len(duplicates) == m.Duplicates {
			score += 3
		}
		if score > best {
			found, best = i, score
		}
	}
	if found < 0 {
		return ReminderBlock{State: "gone", ID: m.ID, Text: m.Excerpt}
	}
	return presentBlock(o.blocks[found])
}

func presentBlock(b markdown.Block) ReminderBlock {
	return ReminderBlock{State: "present", Line: b.Line, ID: b.ID, Text: excerpt(b.Text)}
}

// choose returns the one block that starts on line, or that name selects. A name is
// tried as a ^id, then as a block's whole text, then as part of it.
func (o *outline) choose(name string, line int) (int, error) {
	fold := func(text string) string {
		return strings.ToLower(norm.NFC.String(strings.Join(strings.Fields(text), " ")))
	}
	words, wanted := fold(name), fmt.Sprintf("matches %.80q", name)
	tests := []func(markdown.Block) bool{
		func(b markdown.Block) bool { return b.ID != "" && "^"+b.ID == name },
		func(b markdown.Block) bool { return fold(b.Text) == words },
		func(b markdown.Block) bool { return strings.Contains(fold(b.Text), words) },
	}
	if (words == "") == (line == 0) {
		return 0, fault.Invalidf("a reminder needs either a block or a line").Hint("give the block's ^id or some of its words, or else its line")
	}
	if line != 0 {
		wanted = fmt.Sprintf("starts on line %d", line)
		tests = []func(markdown.Block) bool{func(b markdown.Block) bool { return b.Line == line }}
	}
	for _, test := range tests {
		var found []int
		for i, block := range o.blocks {
			if test(block) {
				found = append(found, i)
			}
		}
		switch {
		case len(found) == 1:
			return found[0], nil
		case len(found) > 1:
			var candidates []string
			for _, i := range found[:min(len(found), 10)] {
				candidates = append(candidates, fmt.Sprintf("line %d: %.80s", o.blocks[i].Line, o.blocks[i].Text))
			}
			return 0, fault.New(fault.Invalid, "block_ambiguous", "more than one block %s", wanted).
				With("candidates", candidates).Hint("give more of its words, or its line")
		}
	}
	return 0, fault.New(fault.Invalid, "block_not_found", "no block of the Note %s", wanted).
		Hint("a block is a heading, a paragraph, a table or a list item")
}
