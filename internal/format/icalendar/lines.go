package icalendar

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"mime/quotedprintable"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// unfold calls line with each unfolded line of a file, and the number at which it
// begins. A line past MaxPart is cut a little after that.
func unfold(r io.Reader, line func(text string, number int) error) error {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, 2*MaxPart)
	lines.Split(new(lineSplitter).split)
	var unfolded []byte
	begins, encoded := 0, false
	for number := 1; lines.Scan(); number++ {
		// Files that were joined have a byte order mark each.
		switch next := bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")); {
		case encoded && bytes.HasSuffix(unfolded, []byte("=")) && len(unfolded) <= MaxPart && !bytes.HasPrefix(next, []byte("END:")):
			// Quoted-printable breaks its lines in a way of its own.
			unfolded = append(unfolded[:len(unfolded)-1], bytes.TrimPrefix(next, []byte(" "))...)
		case len(next) == 0:
			// An empty line does not end a folded one: some files have one after every line.
		case (next[0] == ' ' || next[0] == '\t') && begins > 0:
			// Some programs fold inside a character, so this works on bytes.
			if len(unfolded) <= MaxPart {
				unfolded = append(unfolded, next[1:]...)
			}
		default:
			if err := line(string(unfolded), begins); err != nil {
				return err
			}
			unfolded, begins = append(unfolded[:0], bytes.TrimLeft(next, " \t")...), number
			head, _, _ := bytes.Cut(next, []byte(":"))
			encoded = isQuotedPrintable(string(head))
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return SyntaxError("the file has a line of many megabytes, so it is not an iCalendar file")
	} else if lines.Err() != nil {
		return lines.Err()
	}
	return line(string(unfolded), begins)
}

// lineSplitter finds lines that end in CRLF, LF or CR. A Scanner offers a long line
// again after each read, so it remembers how much of it has been searched.
type lineSplitter struct{ searched int }

func (s *lineSplitter) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := len(data)
	if found := bytes.IndexAny(data[s.searched:], "\r\n"); found >= 0 {
		end = s.searched + found
	}
	rest := data[end:]
	// A final CR may be the first half of a CRLF.
	if len(data) == 0 || !atEOF && (len(rest) == 0 || string(rest) == "\r") {
		s.searched = end
		return 0, nil, nil
	}
	s.searched = 0
	if bytes.HasPrefix(rest, []byte("\r\n")) {
		return end + 2, data[:end], nil
	}
	return min(end+1, len(data)), data[:end], nil
}

func isQuotedPrintable(params string) bool {
	return strings.Contains(params, ";") && strings.Contains(strings.ToUpper(params), "QUOTED-PRINTABLE")
}

// decode returns p in plain UTF-8, and reports whether it had to assume a charset.
func decode(p Property) (_ Property, assumed bool) {
	encoded := isQuotedPrintable(p.Params)
	if encoded {
		plain, err := io.ReadAll(quotedprintable.NewReader(strings.NewReader(p.Value)))
		if err == nil {
			p = p.Without("ENCODING", "QUOTED-PRINTABLE")
			p.Value = strings.NewReplacer("\r\n", `\n`, "\n", `\n`, "\r", `\n`).Replace(string(plain))
		}
	}
	if utf8.ValidString(p.Params) && utf8.ValidString(p.Value) {
		return p, false
	}
	charset, err := htmlindex.Get(p.Param("CHARSET"))
	if assumed = err != nil || charset == unicode.UTF8; assumed {
		charset = charmap.Windows1252
	}
	p = p.Without("CHARSET")
	for _, text := range []*string{&p.Params, &p.Value} {
		if !utf8.ValidString(*text) {
			// These decoders replace what they cannot read, and never fail.
			*text, _ = charset.NewDecoder().String(*text)
		}
	}
	return p, assumed
}
