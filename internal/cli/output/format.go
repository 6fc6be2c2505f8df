package output

import (
	"encoding/csv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
)

// The values of Options.Format.
const (
	CSV    = "csv"
	NDJSON = "ndjson"
)

// maxCSVColumns keeps items that share no fields from making a file whose size
// is the square of theirs.
const maxCSVColumns = 512

func (o Options) check() error {
	switch {
	case o.Format != "" && o.Format != CSV && o.Format != NDJSON:
		return failure.New(failure.Usage, "unknown format %q", o.Format).WithHint("choose csv or ndjson; --json gives one JSON document")
	case o.Format != "" && o.JSON:
		return failure.New(failure.Usage, "--format and --json each choose the output").WithHint("leave out one of them")
	case o.JQ != "" && (o.Format != "" || o.Columns != nil):
		return failure.New(failure.Usage, "--jq shapes the output itself, so --format and --columns do not apply").
			WithHint("leave them out; --jq '.items[] | {id, title}' prints chosen fields, one item a line")
	}
	return nil
}

// Streams reports whether a list with these default columns can be printed a
// page at a time. A CSV header must be known before the first row.
func (p *Printer) Streams(columns []string) bool {
	return p.options.Format == NDJSON || p.options.Format == CSV && len(columns)+len(p.options.Columns) > 0
}

// itemsOf returns a list's items, or any other value as the only one.
func itemsOf(v gjson.Result) []gjson.Result {
	if list, ok := listOf(v); ok {
		return list.Array()
	}
	// Some servers write an empty list as null.
	if v.Type == gjson.Null || IsList(v) {
		return nil
	}
	return []gjson.Result{v}
}

func (w page) ndjson(items []gjson.Result) error {
	w.screen = screen{} // Not even a terminal gets an item on several lines.
	for _, item := range items {
		if err := w.json([]byte(item.Raw)); err != nil {
			return err
		}
	}
	return nil
}

// csv prints rows. Only a Printer's first result writes the header, so that
// pages and events make one file.
func (p *Printer) csv(w page, items []gjson.Result, paths []string) error {
	if p.header == nil {
		if len(paths) == 0 {
			paths = allFields(items)
		}
		if len(paths) > maxCSVColumns {
			return failure.New(failure.Failed, "the result has more than %d fields", maxCSVColumns).WithHint("choose some with --columns")
		}
		if len(paths) == 0 {
			return nil
		}
		p.header = paths
		w.row(paths, func(path string) string {
			if path == wholeItem {
				return "value"
			}
			return escapeFormula(strings.NewReplacer(`\\`, `\`, `\`, "").Replace(path))
		})
	}
	for _, item := range items {
		w.row(p.header, func(path string) string {
			value := item.Get(path)
			if value.Type == gjson.Number {
				return value.Raw
			}
			return escapeFormula(screen{}.text(path, value))
		})
	}
	return nil
}

func (w page) row(paths []string, cell func(path string) string) {
	cells := make([]string, len(paths))
	for i, path := range paths {
		cells[i] = cell(path)
	}
	if len(cells) == 1 && cells[0] == "" {
		w.line(`""`) // Readers skip an empty line.
		return
	}
	// The writer adopts w.out as its buffer, which keeps any error for Flush.
	_ = csv.NewWriter(w.out).Write(cells)
}

// wholeItem is the path of an item that is not an object.
const wholeItem = "@this"

// allFields lists the paths of the items' own fields, in order of appearance.
func allFields(items []gjson.Result) []string {
	var paths []string
	seen := map[string]bool{}
	for _, item := range items {
		if !item.IsObject() {
			return []string{wholeItem}
		}
		for key := range item.ForEach {
			if !seen[key.Str] {
				seen[key.Str], paths = true, append(paths, gjson.Escape(key.Str))
			}
		}
	}
	return paths
}

// escapeFormula puts an apostrophe before text that a spreadsheet would run as a
// formula, even after it has trimmed the text or narrowed full-width signs.
func escapeFormula(text string) string {
	text = Clean(text)
	visible := strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	if strings.IndexAny(visible, "=+-@＝＋－＠") == 0 || strings.HasPrefix(text, "\t") {
		return "'" + text
	}
	return text
}
