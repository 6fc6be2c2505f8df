package output

import (
	"slices"
	"strings"

	"github.com/rivo/uniseg"
	"github.com/tidwall/gjson"
)

const (
	gutter = "  "
	// minColumnWidth is the width below which cut text says nothing.
	minColumnWidth = 10
	ellipsis       = "…"
)

type column struct {
	header string
	cells  []string
	width  int
	// whole columns are never cut; numeric ones align right.
	whole, numeric bool
}

// table prints items, of which there is at least one.
func (w page) table(items []gjson.Result, paths []string) {
	if len(paths) == 0 {
		paths = scalarFields(items)
	}
	if len(paths) == 0 {
		for _, item := range items {
			w.line(oneLine(w.text("", item)))
		}
		return
	}
	columns := make([]column, len(paths))
	for i, path := range paths {
		columns[i] = w.column(path, items)
	}
	switch {
	case !w.terminal:
		for row := range items {
			w.line(strings.Join(cellsOf(columns, row), "\t"))
		}
	case fit(columns, w.width):
		w.line(w.paint(dim, align(columns, headersOf(columns))))
		for row := range items {
			w.line(align(columns, cellsOf(columns, row)))
		}
	default:
		w.stacked(columns, len(items))
	}
}

// nestedTable returns a list within a record as the lines of a table, if a
// terminal can show it so with nothing cut or left out.
func (s screen) nestedTable(items []gjson.Result) []string {
	if !s.terminal || len(items) < 2 || slices.ContainsFunc(items, func(item gjson.Result) bool {
		return slices.ContainsFunc(item.Get("@values").Array(), nested)
	}) {
		return nil
	}
	var columns []column
	for _, path := range scalarFields(items) {
		c := s.column(path, items)
		c.whole = true
		columns = append(columns, c)
	}
	if columns == nil || !fit(columns, s.width-len(gutter)) {
		return nil
	}
	lines := []string{s.paint(dim, align(columns, headersOf(columns)))}
	for row := range items {
		lines = append(lines, align(columns, cellsOf(columns, row)))
	}
	return lines
}

// stacked prints each row as labelled lines, for a terminal too narrow for a table.
func (w page) stacked(columns []column, rows int) {
	for row := range rows {
		if row > 0 {
			w.line()
		}
		fields := make([]field, len(columns))
		for i, c := range columns {
			fields[i] = field{label: strings.ToLower(c.header), value: c.cells[row]}
		}
		w.labelled(fields)
	}
}

// manyFields is more than a terminal shows side by side.
const manyFields = 12

// identifyingFields picks the fields that identify an item which has too many for
// a table, as other services' items often do. It returns nil for any other item.
func identifyingFields(item gjson.Result) []string {
	fields := item.Map()
	paths := slices.DeleteFunc([]string{"id", "number", "key", "login", "name", "title", "path", "state", "status"}, func(name string) bool {
		return !fields[name].Exists() || nested(fields[name])
	})
	if len(fields) <= manyFields || len(paths) < 2 {
		return nil
	}
	return paths
}

// maxDefaultColumns keeps items that share no fields from making a table whose
// size is the square of theirs.
const maxDefaultColumns = 64

// scalarFields lists the paths of the fields that fit a cell, in order of appearance.
func scalarFields(items []gjson.Result) []string {
	var paths []string
	for _, item := range items {
		if !item.IsObject() {
			return nil
		}
		for key, value := range item.ForEach {
			if path := gjson.Escape(key.Str); !nested(value) && !slices.Contains(paths, path) {
				if paths = append(paths, path); len(paths) > maxDefaultColumns {
					return nil
				}
			}
		}
	}
	return paths
}

func (s screen) column(path string, items []gjson.Result) column {
	header := strings.NewReplacer(`\`, "", "_", " ", ".", " ").Replace(splitCamelCase(path))
	c := column{header: oneLine(strings.ToUpper(header)), cells: make([]string, len(items)), numeric: true}
	c.width = uniseg.StringWidth(c.header)
	prose := false
	for i, item := range items {
		value := item.Get(path)
		text := s.text(path, value)
		c.cells[i] = oneLine(text)
		if s.terminal && value.Type != gjson.Null {
			c.width = max(c.width, uniseg.StringWidth(c.cells[i]))
			c.numeric = c.numeric && value.Type == gjson.Number
			// A string that text rewrote is a time, already as short as it can be.
			prose = prose || nested(value) || value.Type == gjson.String && text == value.Str
		}
	}
	c.whole = !prose || isIdentifier(path)
	return c
}

// fit narrows the widest text columns until a row fits, or reports that none can.
func fit(columns []column, width int) bool {
	for i := range columns {
		if !columns[i].whole {
			columns[i].width = min(columns[i].width, width)
		}
	}
	excess := len(gutter)*(len(columns)-1) - width
	for _, c := range columns {
		excess += c.width
	}
	for ; excess > 0; excess-- {
		var widest *column
		for i := range columns {
			if c := &columns[i]; !c.whole && c.width > minColumnWidth && (widest == nil || c.width >= widest.width) {
				widest = c
			}
		}
		if widest == nil {
			return false
		}
		widest.width--
	}
	return true
}

func headersOf(columns []column) []string {
	headers := make([]string, len(columns))
	for i, c := range columns {
		headers[i] = c.header
	}
	return headers
}

func cellsOf(columns []column, row int) []string {
	cells := make([]string, len(columns))
	for i, c := range columns {
		cells[i] = c.cells[row]
	}
	return cells
}

func align(columns []column, cells []string) string {
	for i, c := range columns {
		text := cut(cells[i], c.width)
		if c.numeric {
			cells[i] = padding(text, c.width) + text
		} else {
			cells[i] = text + padding(text, c.width)
		}
	}
	return strings.TrimRight(strings.Join(cells, gutter), " ")
}

func padding(text string, width int) string {
	return strings.Repeat(" ", max(0, width-uniseg.StringWidth(text)))
}

// cut shortens text to width cells, never inside a character as people see it.
func cut(text string, width int) string {
	if uniseg.StringWidth(text) <= width {
		return text
	}
	rest, state, room := text, -1, width-1
	for {
		_, after, cells, next := uniseg.FirstGraphemeClusterInString(rest, state)
		if cells > room {
			return text[:len(text)-len(rest)] + ellipsis
		}
		rest, state, room = after, next, room-cells
	}
}
