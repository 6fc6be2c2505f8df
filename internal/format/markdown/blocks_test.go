package markdown

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// oracle lists the top-level headings that a full CommonMark parser finds.
func oracle(body string) []string {
	var all []string
	source := []byte(body)
	for n := goldmark.DefaultParser().Parse(text.NewReader(source)).FirstChild(); n != nil; n = n.NextSibling() {
		if h, ok := n.(*ast.Heading); ok {
			var title []string
			for i := range h.Lines().Len() {
				segment := h.Lines().At(i)
				title = append(title, string(segment.Value(source)))
			}
			all = append(all, strings.Repeat("#", h.Level)+normalise(strings.Join(title, " ")))
		}
	}
	return all
}

func randomMarkdown(random *rand.Rand, lineCount int) string {
	prefixes := []string{"", "", "", "", "", "", " ", "  ", "   ", "    ", "\t", "> ", ">", "- ", "* ", "1. ", "2) ", "  - ", "> - "}
	contents := []string{
		"", "", "", "text", "more text", "# A", "## B ##", "### C#", "#tag", "####### x", "---", "===", "--", "* * *",
		"```", "````", "```go", "``` a ` b", "~~~", "<div>", "<b>", "<b>x</b>", "<!--", "-->", "<!-- c -->", "<pre>", "x</pre>",
	}
	var b strings.Builder
	for range lineCount {
		b.WriteString(pick(random, prefixes) + pick(random, contents) + "\n")
	}
	return b.String()
}

func TestHeadingsAgreeWithCommonMark(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 10000 {
		body := randomMarkdown(random, 1+random.IntN(8))
		if got, want := titles(body), oracle(body); !slices.Equal(got, want) {
			t.Errorf("headings of %q = %q, want %q", body, got, want)
		}
	}
}

func TestLinkDefinitionsAreNoPartOfAHeading(t *testing.T) {
	const body = "[a]: /url\n---\n[b]: /url 'title'\nB\n===\n[c]: not a link\n---\n"
	if got, want := titles(body), oracle(body); !slices.Equal(got, want) || len(got) != 2 {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAppendKeepsEveryHeading(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	accepted := 0
	for range 3000 {
		body := "## Here\n" + randomMarkdown(random, random.IntN(8))
		added := randomMarkdown(random, 1+random.IntN(2))
		edited, err := parse(body).Append(added, "Here")
		if err != nil {
			continue
		}
		accepted++
		if !isSubsequence(oracle(body), oracle(string(edited))) || !strings.Contains(string(edited), added) {
			t.Errorf("appending %q to %q gave %q", added, body, edited)
		}
	}
	if accepted < 1500 {
		t.Errorf("only %d appends were accepted", accepted)
	}
}
