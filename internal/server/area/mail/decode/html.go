package decode

import (
	"strings"
	"unicode"

	"golang.org/x/net/html"
)

// largeTag is the size in bytes above which a tag may have very many attributes.
const largeTag = 1 << 10

// fromHTML returns the text of an HTML document, with its paragraphs, list items
// and link addresses. Nothing is fetched or run. It reads tokens and builds no
// tree, so deep nesting costs nothing.
func fromHTML(source string) string {
	var p page
	var hidden bool // the next token is the content of an element that is not shown
	var largest int // the size of the largest tag that this tokenizer has read
	tokens := html.NewTokenizer(strings.NewReader(source))
	for tokens.Next() != html.ErrorToken {
		size := len(tokens.Raw())
		source = source[size:]
		t := tokens.Token()
		if t.Type == html.TextToken {
			if !hidden {
				p.text(t.Data)
			}
			continue
		}
		if t.Type == html.CommentToken || t.Type == html.DoctypeToken {
			continue
		}
		p.tag(t)
		largest = max(largest, size)
		if hidden = t.Type != html.EndTagToken && (t.Data == "script" || t.Data == "style" || t.Data == "title"); hidden {
			continue
		}
		tokens.NextIsNotRawText() // Mail runs no script, so <noscript> holds markup.
		// A tokenizer clears its set of attribute names at every tag, in time that
		// grows with the largest tag so far. Replacing it keeps the total linear.
		if largest > largeTag {
			tokens, largest = html.NewTokenizer(strings.NewReader(source)), 0
		}
	}
	p.endLink()
	if p.out.Len() > 0 {
		p.out.WriteByte('\n')
	}
	return p.out.String()
}

func attribute(t html.Token, name string) string {
	for _, a := range t.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// page builds the plain text. It delays white space until a word follows, so that
// none is repeated or left at the end.
type page struct {
	out          strings.Builder
	breaks       int
	space, inPre bool
	link         string
	linkFrom     int
}

func (p *page) text(text string) {
	for _, r := range text {
		switch {
		case unicode.IsSpace(r) && !p.inPre:
			p.space = true
			continue
		case p.out.Len() == 0:
		case p.breaks > 0:
			p.out.WriteString("\n\n"[:min(p.breaks, 2)])
		case p.space:
			p.out.WriteByte(' ')
		}
		p.breaks, p.space = 0, false
		p.out.WriteRune(r)
	}
}

func (p *page) tag(t html.Token) {
	opens := t.Type != html.EndTagToken
	switch t.Data {
	case "br":
		p.breaks++
	case "div", "tr", "dt", "dd", "section", "article", "header", "footer", "center":
		p.breaks = max(p.breaks, 1)
	case "p", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "ul", "ol", "table", "hr":
		p.breaks = 2
	case "pre":
		p.breaks, p.inPre = 2, opens
	case "li":
		if p.breaks = max(p.breaks, 1); opens {
			p.text("- ")
		}
	case "td", "th":
		p.space = true
	case "img":
		p.text(attribute(t, "alt"))
	case "a":
		p.endLink()
		p.link, p.linkFrom = strings.TrimSpace(attribute(t, "href")), p.out.Len()
	}
}

// endLink appends the address of the open link, unless its text is that address.
func (p *page) endLink() {
	scheme, address, _ := strings.Cut(p.link, ":")
	words := strings.TrimSpace(p.out.String()[p.linkFrom:])
	if scheme = strings.ToLower(scheme); (scheme == "http" || scheme == "https" || scheme == "mailto") && words != p.link && words != address {
		p.text(" <" + p.link + ">")
	}
	p.link = ""
}
