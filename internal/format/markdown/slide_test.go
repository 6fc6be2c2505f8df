package markdown

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

func TestASlideNeitherSplitsNorRunsOn(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		source := randomMarkdown(random, 1+random.IntN(5))
		// goldmark misreads a list that is nested in an item with an empty first line.
		if strings.Contains(source, "- \n") || strings.Contains(source, "* \n") {
			continue
		}
		deck := goldmark.DefaultParser().Parse(text.NewReader([]byte(Slide(source) + "\n---\n")))
		for n := deck.FirstChild(); n != nil; n = n.NextSibling() {
			if (n.Kind() == ast.KindThematicBreak) != (n == deck.LastChild()) {
				t.Fatalf("%q became %q", source, Slide(source))
			}
		}
	}
}

func TestASlideKeepsWhatOnlyLooksLikeARule(t *testing.T) {
	const source = "Title\n---\n```\n---\n```\n> ---\n"
	if got := Slide(source); got != source {
		t.Errorf("got %q", got)
	}
}
