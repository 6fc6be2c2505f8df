package sheet

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"golang.org/x/text/unicode/norm"

	"github.com/calternal/calternal/internal/server/area/office"
	"github.com/calternal/calternal/internal/server/fault"
)

// The limits of a workbook. Those of columns, names and text are XLSX's own.
const (
	maxSheets = 100
	// maxCells counts the rectangle from A1 that each sheet uses, since that is what a CSV export writes.
	maxCells   = 500_000
	maxColumns = 16_384
	maxName    = 31
	maxText    = 32_767
	// maxRowBytes lets any row fit in a page, however its text is escaped.
	maxRowBytes = 128 << 10
	maxBytes    = 16 << 20
)

// Workbook is the content of a workbook: at least one sheet.
type Workbook struct {
	Sheets []Sheet `json:"sheets"`
}

// Sheet is a grid. No row ends in an empty cell, and the last row is not empty.
type Sheet struct {
	Name string    `json:"name"`
	Rows [][]Value `json:"rows"`
}

func newWorkbook() Workbook { return Workbook{Sheets: []Sheet{{Name: "Sheet1"}}} }

func (w *Workbook) index(name string) int {
	name = norm.NFC.String(name)
	return slices.IndexFunc(w.Sheets, func(s Sheet) bool { return strings.EqualFold(s.Name, name) })
}

// sheet finds a sheet by name. Only a workbook's only sheet may go unnamed.
func (w *Workbook) sheet(name string) (*Sheet, error) {
	if name == "" && len(w.Sheets) == 1 {
		return &w.Sheets[0], nil
	}
	if i := w.index(name); i >= 0 {
		return &w.Sheets[i], nil
	}
	problem := fault.Missing("the workbook has no sheet %q", name)
	if name == "" {
		problem = fault.Invalidf("the workbook has %d sheets", len(w.Sheets))
	}
	return nil, problem.Hint("give the name of a sheet, such as %q", w.Sheets[0].Name)
}

func (w *Workbook) add(name string) (*Sheet, error) {
	if len(w.Sheets) == maxSheets {
		return nil, office.ErrLimit("sheets", maxSheets)
	}
	w.Sheets = append(w.Sheets, Sheet{})
	added := &w.Sheets[len(w.Sheets)-1]
	return added, w.rename(added, name)
}

func (w *Workbook) rename(s *Sheet, name string) error {
	name = norm.NFC.String(name)
	forbidden := func(r rune) bool {
		return !unicode.IsGraphic(r) && !unicode.Is(unicode.Cf, r) || strings.ContainsRune(`:\/?*[]`, r)
	}
	if strings.TrimSpace(name) == "" || utf16Length(name) > maxName || strings.ContainsFunc(name, forbidden) || strings.Trim(name, "'") != name {
		return fault.Invalidf("spreadsheets cannot open a sheet named %q", name).
			Hint(`use 1 to %d characters, none of : \ / ? * [ ], and no ' at either end`, maxName)
	}
	if i := w.index(name); i >= 0 && &w.Sheets[i] != s {
		return fault.New(fault.Conflict, "name_taken", "the workbook already has a sheet %q", w.Sheets[i].Name).Hint("choose another name")
	}
	s.Name = name
	return nil
}

func (w *Workbook) remove(s *Sheet) error {
	if len(w.Sheets) == 1 {
		return fault.New(fault.Conflict, "last_sheet", "a workbook keeps at least one sheet").Hint("add another sheet first")
	}
	i := w.index(s.Name)
	w.Sheets = slices.Delete(w.Sheets, i, i+1)
	return nil
}

// write puts a block of values into s with its corner at a position, and
// reports whether that changed a cell that held something. After an error the
// workbook must be discarded.
func (w *Workbook) write(s *Sheet, at position, block [][]Value) (replaced bool, err error) {
	if err := w.checkSize(s, at, block); err != nil {
		return false, err
	}
	s.Rows = extend(s.Rows, at.row+len(block))
	for r, values := range block {
		row := extend(s.Rows[at.row+r], at.column+len(values))
		for c, value := range values {
			if len(value.text) > maxText && utf16Length(value.text) > maxText {
				return false, errTooLarge("cell %s has more than %d characters", position{at.row + r, at.column + c}, maxText)
			}
			cell := &row[at.column+c]
			replaced = replaced || cell.kind != empty && *cell != value
			*cell = value
		}
		size := 0
		for _, cell := range row {
			size += len(cell.text)
		}
		if size > maxRowBytes {
			return false, errTooLarge("row %d holds more than %d KiB", at.row+r+1, maxRowBytes>>10)
		}
		s.Rows[at.row+r] = trim(row, Value.blank)
	}
	s.Rows = trim(s.Rows, func(row []Value) bool { return len(row) == 0 })
	return replaced, nil
}

// checkSize checks the size limits before any cell is allocated, so that a write to a
// distant cell is refused cheaply.
func (w *Workbook) checkSize(s *Sheet, at position, block [][]Value) error {
	columns := max(width(s.Rows), at.column+width(block), 1)
	if columns > maxColumns {
		return errTooLarge("a sheet holds at most %d columns", maxColumns)
	}
	cells := int64(max(len(s.Rows), at.row+len(block))) * int64(columns)
	for i := range w.Sheets {
		if other := &w.Sheets[i]; other != s {
			cells += int64(len(other.Rows) * width(other.Rows))
		}
	}
	if cells > maxCells {
		return errTooLarge("the workbook would span %d cells, counted from each sheet's A1, and the limit is %d", cells, maxCells)
	}
	return nil
}

func width(rows [][]Value) (columns int) {
	for _, row := range rows {
		columns = max(columns, len(row))
	}
	return columns
}

// utf16Length counts UTF-16 code units, as spreadsheets do.
func utf16Length(s string) int { return len(utf16.Encode([]rune(s))) }

func extend[T any](s []T, n int) []T { return append(s, make([]T, max(n-len(s), 0))...) }

func trim[T any](s []T, blank func(T) bool) []T {
	for len(s) > 0 && blank(s[len(s)-1]) {
		s = s[:len(s)-1]
	}
	return s
}

func errTooLarge(format string, args ...any) error {
	return fault.New(fault.TooLarge, "too_large", format, args...).Hint("split the data")
}
