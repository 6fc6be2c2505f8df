package decode

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/emersion/go-imap/v2"
	"golang.org/x/text/transform"
)

const plainType, htmlType = "text/plain", "text/html"

// Part is a leaf of a message's structure.
type Part struct {
	Path []int
	Type string
	// Name comes from the sender, and is not safe to use as a file name.
	Name string
	// Encoded is the size before the transfer encoding is undone.
	Encoded int64

	encoding, charset string
}

// Number is the part's IMAP section, as in 2.1.
func (p Part) Number() string {
	numbers := make([]string, len(p.Path))
	for i, n := range p.Path {
		numbers[i] = strconv.Itoa(n)
	}
	return strings.Join(numbers, ".")
}

// Size estimates the decoded size, which only reading the part would tell.
func (p Part) Size() int64 {
	if strings.EqualFold(p.encoding, "base64") {
		return p.Encoded * 57 / 78 // the bytes of a usual line, and its length
	}
	return p.Encoded
}

// Split returns the parts that make up a message's text, in order, and its
// attachments. Only the other renderings of that text are in neither.
func Split(structure imap.BodyStructure) (body, attachments []Part) {
	if _, single := structure.(*imap.BodyStructureSinglePart); single {
		return split(structure, []int{1})
	}
	return split(structure, nil)
}

func split(structure imap.BodyStructure, path []int) (body, attachments []Part) {
	switch s := structure.(type) {
	case *imap.BodyStructureSinglePart:
		disposition := cmp.Or(s.Disposition(), &imap.BodyStructureDisposition{})
		part := Part{Path: path, Type: s.MediaType(), Encoded: int64(s.Size), encoding: s.Encoding, charset: s.Params["charset"],
			Name: cmp.Or(parameter(disposition.Params, "filename"), parameter(s.Params, "name"))}
		if (part.Type == plainType || part.Type == htmlType) && part.Name == "" && !strings.EqualFold(disposition.Value, "attachment") {
			return []Part{part}, nil
		}
		return nil, []Part{part}
	case *imap.BodyStructureMultiPart:
		for i, child := range s.Children {
			text, files := split(child, append(slices.Clone(path), i+1))
			attachments = append(attachments, files...)
			if s.MediaType() != "multipart/alternative" {
				body = append(body, text...)
			} else if rank(text) > rank(body) {
				body = text
			}
		}
	}
	return body, attachments
}

// rank orders the alternatives of a message. Plain text wins, unless it is only the
// blank line that some senders put beside their HTML.
func rank(body []Part) int {
	const blank = 4
	switch {
	case len(body) == 0:
		return 0
	case !slices.ContainsFunc(body, func(p Part) bool { return p.Encoded > blank }):
		return 1
	case body[0].Type == htmlType:
		return 2
	}
	return 3
}

// parameter joins and decodes the RFC 2231 forms, which IMAP servers pass on.
// Package mime drops those in any charset but UTF-8.
func parameter(params map[string]string, name string) string {
	var value strings.Builder
	var charset string
	for i := 0; ; i++ {
		key := name + "*" + strconv.Itoa(i)
		piece := params[key+"*"]
		if i == 0 {
			piece = cmp.Or(piece, params[name+"*"])
			if fields := strings.SplitN(piece, "'", 3); len(fields) == 3 {
				charset, piece = fields[0], fields[2]
			}
		}
		if unescaped, err := url.PathUnescape(piece); err == nil {
			piece = unescaped
		}
		if piece = cmp.Or(piece, params[key]); piece == "" && i > 0 {
			break
		}
		value.WriteString(piece)
	}
	from, _ := decoder(charset)
	text, _, _ := transform.String(from, cmp.Or(value.String(), params[name])) // a bad byte becomes U+FFFD, not an error
	return text
}
