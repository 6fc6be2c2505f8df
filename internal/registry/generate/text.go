package generate

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// maxDescription bounds the text that is converted.
const maxDescription = 16 << 10

// plain returns a description as plain paragraphs, with an empty line between them.
// Another service's descriptions are Markdown, which may hold HTML.
func (d *document) plain(text string) string {
	if !d.foreign || !strings.ContainsAny(text, "<&`*[\n#\\") && !strings.Contains(" "+text, " _") {
		return strings.TrimSpace(text)
	}
	converted, known := d.texts[text]
	if !known {
		converted = stripMarkup(text)
		d.texts[text] = converted
	}
	return converted
}

// brief returns a description's first paragraph on one line. One that ends in a colon
// keeps the list that it introduces.
func (d *document) brief(text string) string {
	if !d.foreign {
		return oneLine(text)
	}
	paragraphs := strings.Split(d.plain(text), "\n\n")
	line := oneLine(paragraphs[0])
	if !strings.HasSuffix(line, ":") && !strings.HasPrefix(line, "- ") {
		return line
	}
	line = strings.TrimPrefix(line, "- ")
	for i, paragraph := range paragraphs[1:] {
		item, listed := strings.CutPrefix(paragraph, "- ")
		if !listed && (i > 0 || !strings.HasSuffix(line, ":")) {
			break
		}
		if !strings.ContainsAny(line[len(line)-1:], ":.,;") {
			line += ";"
		}
		line += " " + oneLine(item)
	}
	return strings.TrimSuffix(line, ":")
}

// stripMarkup renders Markdown, and keeps the text of the result. A link keeps its
// address if that is on the web. A tag that is not one of HTML's, such as <token>, is text.
func stripMarkup(source string) string {
	if len(source) > maxDescription {
		source = source[:strings.LastIndexAny(source[:maxDescription], "\n ")+1]
	}
	var out plainText
	for tokens := html.NewTokenizer(strings.NewReader(markdownToHTML(source))); tokens.Next() != html.ErrorToken; {
		raw := string(tokens.Raw())
		switch token := tokens.Token(); token.Type {
		case html.TextToken:
			out.text(token.Data)
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			if !out.tag(token) {
				out.text(raw)
				tokens.NextIsNotRawText()
			}
		default:
		}
	}
	out.endParagraph()
	return strings.Join(out.paragraphs, "\n\n")
}

// plainText collects the paragraphs of a page.
type plainText struct {
	paragraphs []string
	current    strings.Builder
	// item is set until a list item's first paragraph has ended.
	item bool
	// link is the address of the open link.
	link string
	// preformatted keeps each line apart, and hidden drops text.
	preformatted, hidden bool
}

func (p *plainText) text(text string) {
	switch {
	case p.hidden:
	case p.preformatted:
		for line := range strings.Lines(text) {
			if p.current.WriteString(line); strings.HasSuffix(line, "\n") {
				p.endParagraph()
			}
		}
	default:
		p.current.WriteString(text)
	}
}

func (p *plainText) endParagraph() {
	text := strings.Join(strings.Fields(p.current.String()), " ")
	if p.current.Reset(); text == "" {
		return
	}
	if p.item {
		text, p.item = "- "+text, false
	}
	p.paragraphs = append(p.paragraphs, strings.TrimSuffix(text, " |"))
}

// tag reports whether the tag is markup.
func (p *plainText) tag(token html.Token) bool {
	opens := token.Type != html.EndTagToken
	switch token.Data {
	case "p", "div", "br", "hr", "ul", "ol", "dl", "dt", "dd", "table", "thead", "tbody", "tr", "blockquote", "details", "summary", "aside",
		"h1", "h2", "h3", "h4", "h5", "h6", "note", "important":
		p.endParagraph()
	case "li":
		p.endParagraph()
		p.item = opens
	case "pre":
		p.endParagraph()
		p.preformatted = opens
	case "td", "th":
		if !opens {
			p.text(" | ")
		}
	case "a":
		if strings.HasPrefix(p.link, "http") && !strings.HasSuffix(p.current.String(), p.link) {
			p.text(" (" + p.link + ")")
		}
		p.link = ""
		if at := slices.IndexFunc(token.Attr, func(a html.Attribute) bool { return a.Key == "href" }); at >= 0 {
			p.link = token.Attr[at].Val
		}
	case "script", "style":
		p.hidden = opens
	case "b", "i", "u", "em", "strong", "code", "tt", "kbd", "span", "small", "sub", "sup", "img", "font", "del", "mark", "abbr":
	default:
		return false
	}
	return true
}
