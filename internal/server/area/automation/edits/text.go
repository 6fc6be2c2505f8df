package edits

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/calternal/calternal/internal/format/markdown"
)

// format is how a file was saved. An update keeps it, so that the diff shows all
// that changes, and nothing but that.
type format struct {
	encoding encoding.Encoding
	// crlf is set when every line ends in CRLF. Mixed endings are part of the text.
	crlf bool
}

// decode returns a file's text, as a read shows it, and its format.
func decode(data []byte) (string, format) {
	text := markdown.Parse(data).Text()
	lines := strings.Count(text, "\n")
	f := format{encoding: unicode.UTF8, crlf: lines > 0 && lines == strings.Count(text, "\r\n")}
	switch {
	case bytes.HasPrefix(data, []byte("\ufeff")):
		f.encoding = unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		f.encoding = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		f.encoding = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return strings.ToValidUTF8(text, "\ufffd"), f
}

// plain drops the carriage returns that encode adds.
func (f format) plain(text string) string {
	if f.crlf {
		return strings.ReplaceAll(text, "\r\n", "\n")
	}
	return text
}

func (f format) encode(text string) []byte {
	if f.crlf {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	data, _ := f.encoding.NewEncoder().Bytes([]byte(text)) // Unicode has room for every character
	return data
}
