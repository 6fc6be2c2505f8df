package output

import (
	"bufio"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

// maxDetails is how many lines of a server's details a person is shown.
const maxDetails = 20

type errorDocument struct {
	Version int `json:"version"`
	Error   struct {
		Code     failure.Code  `json:"code"`
		Message  string        `json:"message"`
		Hint     string        `json:"hint"`
		ExitCode int           `json:"exit_code"`
		HTTP     *failure.HTTP `json:"http"`
	} `json:"error"`
}

// Failure reports f on stderr, as text or as the version 1 error document.
func Failure(stderr io.Writer, f *failure.Error, exitCode int, asJSON bool, getenv func(string) string) {
	w := page{bufio.NewWriter(stderr), detect(stderr, getenv)}
	// There is nowhere left to report a failure of stderr.
	defer func() { _ = w.out.Flush() }()
	if asJSON {
		if doc, err := registry.Marshal(documentOf(f, exitCode)); err == nil && w.json(doc) == nil {
			return
		}
	}
	w.line(w.paint(red, "calternal:"), " ", indentLater(f.Message))
	if f.HTTP != nil {
		w.details(f.HTTP.Details)
	}
	if f.Hint != "" {
		w.line(w.paint(bold, "hint:"), " ", indentLater(f.Hint))
	}
}

func documentOf(f *failure.Error, exitCode int) errorDocument {
	doc := errorDocument{Version: 1}
	doc.Error.Code, doc.Error.Message, doc.Error.Hint, doc.Error.ExitCode = f.Code, f.Message, f.Hint, exitCode
	if f.HTTP != nil {
		reply := *f.HTTP
		if !json.Valid(reply.Details) {
			reply.Details = nil
		}
		if !json.Valid(reply.Body) {
			reply.Body = nil
		}
		doc.Error.HTTP = &reply
	}
	return doc
}

// indentLater indents later lines, so that a server cannot forge a line of ours.
func indentLater(text string) string {
	return strings.ReplaceAll(strings.TrimRight(Clean(text), "\n"), "\n", "\n  ")
}

// details lists what a server added to its message, such as the candidates for
// an ambiguous name.
func (w page) details(raw json.RawMessage) {
	details := gjson.ParseBytes(raw)
	if !json.Valid(raw) || !details.IsObject() {
		return
	}
	var lines []string
	for key, value := range details.ForEach {
		switch {
		case key.Str == "hint" || w.text(key.Str, value) == "":
		case value.IsArray() && !slices.ContainsFunc(value.Array(), nested):
			lines = append(lines, oneLine(key.Str)+":")
			for _, item := range value.Array() {
				lines = append(lines, "  "+oneLine(w.text(key.Str, item)))
			}
		default:
			for _, f := range w.flatten(nil, key.Str, value, 0) {
				lines = append(lines, f.label+": "+f.value)
			}
		}
	}
	if hidden := len(lines) - maxDetails; hidden > 1 {
		lines = append(lines[:maxDetails], "and "+strconv.Itoa(hidden)+" more lines, which --json shows")
	}
	for _, line := range lines {
		w.line("  ", line)
	}
}
