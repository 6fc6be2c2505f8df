// Package output prints results and failures for people and for programs.
//
// A terminal gets tables that fit it and labelled lines. A pipe gets the same
// values uncut. JSON keeps every value, digit for digit. CSV holds no text
// that a spreadsheet would run. Control characters are
// always spelled out, so that text from a server cannot act on a terminal; the
// one exception is a string that --jq sends to a pipe or file, which is exact.
package output

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/itchyny/gojq"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

// Options selects the form of a Printer's results.
type Options struct {
	JSON bool
	// JQ filters the JSON, whether or not JSON is set.
	JQ string
	// Format is CSV, NDJSON or empty.
	Format string
	// Columns are the fields to keep, as ParseColumns gives them.
	Columns []string
	Getenv  func(string) string
	// Context, if set, stops a filter that would run for ever.
	Context context.Context
}

// Printer writes results to stdout and remarks to stderr.
type Printer struct {
	stdout, stderr io.Writer
	screen         screen
	options        Options
	filter         *gojq.Code
	// settled holds the columns that need no more checking.
	settled map[string]bool
	// header holds the paths of the CSV header, once it is written.
	header []string
	// event and eventID are the filter's variables.
	event, eventID string
}

// New returns a Printer. It compiles the filter, so that a mistake in it is
// found before anything is sent.
func New(stdout, stderr io.Writer, o Options) (*Printer, error) {
	if o.Context == nil {
		o.Context = context.Background()
	}
	if err := o.check(); err != nil {
		return nil, err
	}
	p := &Printer{stdout: stdout, stderr: stderr, screen: detect(stdout, o.Getenv), options: o, settled: map[string]bool{}}
	if o.JQ != "" {
		var err error
		if p.filter, err = compileFilter(o.JQ); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// Machine reports whether the user chose a machine-readable form, so that a
// command must print its JSON and not its own text.
func (p *Printer) Machine() bool { return p.options.JSON || p.filter != nil || p.Shaped() }

// Terminal reports whether results go to a terminal.
func (p *Printer) Terminal() bool { return p.screen.terminal }

// Shaped reports whether the user chose columns or a format.
func (p *Printer) Shaped() bool { return p.options.Format != "" || p.options.Columns != nil }

// Unshaped returns a Printer that ignores the chosen columns and format. It is for
// output other than the result, such as a dry run's request.
func (p *Printer) Unshaped() *Printer {
	plain := *p
	plain.options.JSON = p.options.JSON || p.options.Format == NDJSON
	plain.options.Format, plain.options.Columns = "", nil
	return &plain
}

// Result prints one JSON document; an empty one stands for null. For a list,
// columns are gjson paths into each item, and default to the scalar fields.
func (p *Printer) Result(doc json.RawMessage, columns []string) error {
	if doc = bytes.TrimSpace(doc); len(doc) == 0 {
		doc = json.RawMessage("null")
	}
	if !registry.WellFormed(doc) {
		return failure.New(failure.Failed, "the result is not valid JSON")
	}
	var misspelt error
	if p.options.Columns != nil {
		doc, columns, misspelt = p.choose(doc)
	} else if p.options.Format == CSV && !IsList(gjson.ParseBytes(doc)) {
		columns = nil
	}
	// The buffer keeps the first write error, which Flush returns.
	w := page{bufio.NewWriter(p.stdout), p.screen}
	var err error
	switch {
	case p.filter != nil:
		err = w.filtered(p.options.Context, p.filter, doc, p.event, p.eventID)
	case p.options.JSON:
		err = w.json(doc)
	case p.options.Format == NDJSON:
		err = w.ndjson(itemsOf(gjson.ParseBytes(doc)))
	case p.options.Format == CSV:
		err = p.csv(w, itemsOf(gjson.ParseBytes(doc)), columns)
	default:
		p.readable(w, gjson.ParseBytes(doc), columns)
	}
	return cmp.Or(w.flush(), err, misspelt)
}

// Record prints one record of a stream as Result does, with the name and ID of its event.
func (p *Printer) Record(doc json.RawMessage, event, id string) error {
	p.event, p.eventID = event, id
	return p.Result(doc, nil)
}

// choose applies the user's columns. Its results are valid even with an error,
// because the reply to a write cannot be asked for again.
func (p *Printer) choose(doc []byte) (picked []byte, paths []string, err error) {
	for _, name := range p.options.Columns {
		paths = append(paths, gjson.Escape(name))
	}
	v := gjson.ParseBytes(doc)
	items := itemsOf(v)
	if len(items) == 0 {
		return doc, paths, nil
	}
	return pick(v, p.options.Columns), paths, p.checkAbsent(items)
}

// Value prints v as Result prints its JSON.
func (p *Printer) Value(v any, columns []string) error {
	doc, err := registry.Marshal(v)
	if err != nil {
		return fmt.Errorf("cannot encode the result: %w", err)
	}
	return p.Result(doc, columns)
}

// Notice writes a line that the user must see to stderr.
func (p *Printer) Notice(format string, args ...any) {
	// There is nowhere left to report a failure of stderr.
	_, _ = fmt.Fprintln(p.stderr, Clean(fmt.Sprintf(format, args...)))
}

// Chatter is like Notice for routine remarks, which are shown only on a terminal.
func (p *Printer) Chatter(format string, args ...any) {
	if detect(p.stderr, p.options.Getenv).terminal {
		p.Notice(format, args...)
	}
}

func (p *Printer) readable(w page, v gjson.Result, columns []string) {
	if list, ok := listOf(v); ok {
		if items := list.Array(); len(items) > 0 {
			if w.terminal && len(columns) == 0 {
				if columns = identifyingFields(items[0]); columns != nil {
					defer p.Chatter("each item has more fields: choose with --columns, or use --json")
				}
			}
			w.table(items, columns)
			// The remark belongs below the table. Result sees any error when it flushes again.
			_ = w.out.Flush()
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

// IsList reports whether v is a list, or a page of one.
func IsList(v gjson.Result) bool {
	list, ok := listOf(v)
	return ok || v.IsObject() && list.Raw == "null"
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

func (w page) flush() error {
	if err := w.out.Flush(); err != nil {
		return fmt.Errorf("cannot write the result: %w", err)
	}
	return nil
}
