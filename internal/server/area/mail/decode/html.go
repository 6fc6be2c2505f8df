package decode

import (
	"html"
	"strings"
	"unicode"
)

const spaces = " \t\r\n\f"

// fromHTML returns the words of a page, with its paragraphs, list items and the
// addresses of its links. Nothing is fetched or run.
func fromHTML(source string) string {
	var p page
	for source != "" {
		text, rest, found := strings.Cut(source, "<")
		p.text(html.UnescapeString(text))
		switch {
		case !found:
			source = ""
		case strings.HasPrefix(rest, "!--"):
			_, source, _ = strings.Cut(rest[1:], "-->")
		case rest == "" || !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz/!?", unicode.ToLower(rune(rest[0]))):
			p.text("<")
			source = rest
		default:
			var t tag
			t, source = cutTag(rest)
			if t.name == "script" || t.name == "style" || t.name == "title" {
				source = skipTo(source, "</"+t.name)
			}
			p.tag(t)
		}
	}
	p.endLink()
	if p.out.Len() > 0 {
		p.out.WriteByte('\n')
	}
	return p.out.String()
}

// tag has a name that begins with / if it closes an element.
type tag struct{ name, href, alt string }

// cutTag reads what follows a <, up to a > that is outside any quoted value.
func cutTag(source string) (t tag, rest string) {
	name, rest := cutAt(source, spaces+">")
	t.name = strings.ToLower(strings.TrimSuffix(name, "/"))
	for {
		if rest = strings.TrimLeft(rest, spaces); rest == "" || rest[0] == '>' {
			return t, strings.TrimPrefix(rest, ">")
		}
		var value string
		name, rest = cutAt(rest, spaces+"=>")
		if after, has := strings.CutPrefix(strings.TrimLeft(rest, spaces), "="); has {
			if after = strings.TrimLeft(after, spaces); strings.HasPrefix(after, `"`) || strings.HasPrefix(after, "'") {
				value, rest, _ = strings.Cut(after[1:], after[:1])
			} else {
				value, rest = cutAt(after, spaces+">")
			}
		}
		switch strings.ToLower(name) {
		case "href":
			t.href = strings.TrimSpace(html.UnescapeString(value))
		case "alt":
			t.alt = html.UnescapeString(value)
		}
	}
}

func cutAt(text, anyOf string) (before, from string) {
	if i := strings.IndexAny(text, anyOf); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

func skipTo(source, closing string) string {
	for ; len(source) >= len(closing); source = source[1:] {
		if source[0] == '<' && strings.EqualFold(source[:len(closing)], closing) {
			return source
		}
	}
	return ""
}

// page holds white space back until a word follows, so none piles up or trails.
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

func (p *page) tag(t tag) {
	switch strings.TrimPrefix(t.name, "/") {
	case "br":
		p.breaks++
	case "div", "tr", "dt", "dd", "section", "article", "header", "footer", "center":
		p.breaks = max(p.breaks, 1)
	case "p", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "ul", "ol", "table", "hr":
		p.breaks = 2
	case "pre":
		p.breaks, p.inPre = 2, t.name == "pre"
	case "li":
		if p.breaks = max(p.breaks, 1); t.name == "li" {
			p.text("- ")
		}
	case "td", "th":
		p.space = true
	case "img":
		p.text(t.alt)
	case "a":
		p.endLink()
		p.link, p.linkFrom = t.href, p.out.Len()
	}
}

// endLink shows where a link leads, unless its words have.
func (p *page) endLink() {
	scheme, address, _ := strings.Cut(p.link, ":")
	words := strings.TrimSpace(p.out.String()[p.linkFrom:])
	if scheme = strings.ToLower(scheme); (scheme == "http" || scheme == "https" || scheme == "mailto") && words != p.link && words != address {
		p.text(" <" + p.link + ">")
	}
	p.link = ""
}
