// Package output prints results and failures for people and for programs.
//
// A terminal gets tables that fit it and labelled lines. A pipe gets the same
// values uncut. JSON keeps every value, digit for digit. Control characters are
// always spelled out, so that text from a server cannot act on a terminal; the
// one exception is a string that --jq sends to a pipe or file, which is exact.
package output

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/itchyny/gojq"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
)

// Options selects the form of a Printer's results.
type Options struct {
	JSON bool
	// JQ filters the JSON, whether or not JSON is set.
	JQ     string
	Getenv func(string) string
	// Context, if set, stops a filter that would run for ever.
	Context context.Context
}

// Printer writes results to stdout and remarks to stderr.
type Printer struct {
	stdout, stderr io.Writer
	screen         screen
	options        Options
	filter         *gojq.Code
}

// New returns a Printer. It compiles the filter, so that a mistake in it is
// found before anything is sent.
func New(stdout, stderr io.Writer, o Options) (*Printer, error) {
	if o.Context == nil {
		o.Context = context.Background()
	}
	p := &Printer{stdout: stdout, stderr: stderr, screen: detect(stdout, o.Getenv), options: o}
	if o.JQ != "" {
		var err error
		if p.filter, err = compileFilter(o.JQ); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// Machine reports whether the user asked for JSON or a filter.
func (p *Printer) Machine() bool { return p.options.JSON || p.filter != nil }

// Result prints one JSON document; an empty one stands for null. For a list,
// columns are gjson paths into each item, and default to the scalar fields.
func (p *Printer) Result(doc json.RawMessage, columns []string) error {
	if len(bytes.TrimSpace(doc)) == 0 {
		doc = json.RawMessage("null")
	}
	if !json.Valid(doc) {
		return failure.New(failure.Failed, "the result is not valid JSON")
	}
	// The buffer keeps the first write error, which Flush returns.
	w := page{bufio.NewWriter(p.stdout), p.screen}
	var err error
	switch {
	case p.filter != nil:
		err = w.filtered(p.options.Context, p.filter, doc)
	case p.options.JSON:
		err = w.json(doc)
	default:
		p.readable(w, gjson.ParseBytes(doc), columns)
	}
	if flushErr := w.out.Flush(); flushErr != nil {
		return fmt.Errorf("cannot write the result: %w", flushErr)
	}
	return err
}

// Value prints v as Result prints its JSON.
func (p *Printer) Value(v any, columns []string) error {
	doc, err := marshal(v)
	if err != nil {
		return err
	}
	return p.Result(doc, columns)
}

// Notice writes a line that the user must see to stderr.
func (p *Printer) Notice(format string, args ...any) {
	// There is nowhere left to report a failure of stderr.
	_, _ = fmt.Fprintln(p.stderr, Clean(fmt.Sprintf(format, args...)))
}

// Chatter is Notice for routine remarks, which only a terminal gets.
func (p *Printer) Chatter(format string, args ...any) {
	if detect(p.stderr, p.options.Getenv).terminal {
		p.Notice(format, args...)
	}
}

func (p *Printer) readable(w page, v gjson.Result, columns []string) {
	if list, ok := listOf(v); ok {
		if items := list.Array(); len(items) > 0 {
			w.table(items, columns)
		} else {
			p.Chatter("no results")
		}
		return
	}
	switch {
	case v.IsObject():
		w.record(v)
	case v.Type != gjson.Null:
		w.block(w.text("", v))
	}
}

// listOf finds the items of a list. An object with an ID is a resource in its
// own right, even when one of its fields is called items.
func listOf(v gjson.Result) (gjson.Result, bool) {
	if v.IsObject() && !v.Get("id").Exists() {
		v = v.Get("items")
	}
	return v, v.IsArray()
}

// page is buffered output for one screen.
type page struct {
	out *bufio.Writer
	screen
}

// line writes the parts and a newline. Errors surface when out is flushed.
func (w page) line(parts ...string) {
	for _, part := range parts {
		_, _ = w.out.WriteString(part)
	}
	_ = w.out.WriteByte('\n')
}
