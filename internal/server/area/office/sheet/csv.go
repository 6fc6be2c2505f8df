package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"strings"

	"github.com/calternal/calternal/internal/server/area/office"
	"github.com/calternal/calternal/internal/server/fault"
)

const delimiters = ",;\t"

// parseCSV returns the cells of a file, each in the row and column where a
// spreadsheet shows it. Without a delimiter, it finds the one in use.
func parseCSV(file string, delimiter rune) (rows [][]Value, err error) {
	file = strings.TrimPrefix(file, "\ufeff")
	if !strings.Contains(file, "\n") {
		file = strings.ReplaceAll(file, "\r", "\n")
	}
	first, rest, _ := strings.Cut(file, "\n")
	if stated, ok := strings.CutPrefix(strings.TrimSuffix(first, "\r"), "sep="); ok && len(stated) == 1 {
		file, delimiter = rest, rune(stated[0])
	}
	if delimiter == 0 {
		if delimiter, err = findDelimiter(file); err != nil {
			return nil, err
		}
	}
	err = records(file, delimiter, func(fields []string) {
		row := make([]Value, len(fields))
		for i, field := range fields {
			field = office.Unguard(field)
			row[i] = parseValue(field)
			// Locales that separate fields with semicolons may write a thousands separator as
			// in 1.234, so that stays text.
			if point := strings.IndexByte(field, '.'); delimiter == ';' && point > 0 && point == len(field)-4 && field[0] != '0' {
				row[i] = textValue(field)
			}
		}
		rows = append(rows, row)
	})
	if err != nil {
		return nil, fault.Invalidf("the CSV cannot be read: %v", err).Hint(`put quotes around a field that holds a quote, and double that one: "5"" pipe"`)
	}
	return rows, nil
}

// records visits each record, and each blank line as a record of no fields.
func records(file string, delimiter rune, visit func(fields []string)) error {
	reader := csv.NewReader(strings.NewReader(file))
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = delimiter, -1, true
	for {
		ahead := file[reader.InputOffset():]
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for range strings.Count(ahead[:len(ahead)-len(strings.TrimLeft(ahead, "\r\n"))], "\n") {
			visit(nil)
		}
		visit(fields)
	}
}

// findDelimiter returns the delimiter that splits the most lines, provided that it
// splits over half of them. Otherwise it returns a comma.
func findDelimiter(file string) (rune, error) {
	best, most, tied := ',', 0, rune(0)
	for _, delimiter := range delimiters {
		lines, parted := 0, 0
		// If this delimiter gives a parse error, only the lines before it count.
		_ = records(file, delimiter, func(fields []string) {
			lines += min(len(fields), 1)
			if len(fields) > 1 {
				parted++
			}
		})
		switch {
		case 2*parted <= lines:
		case parted > most:
			best, most, tied = delimiter, parted, 0
		case parted == most:
			tied = delimiter
		}
	}
	if tied != 0 {
		return 0, fault.Invalidf("the CSV's fields could be parted by %q or by %q", best, tied).Hint("give the delimiter")
	}
	return best, nil
}

// writeCSV writes the rectangle that a sheet uses.
func writeCSV(file *bytes.Buffer, s *Sheet) error {
	fields := make([]string, width(s.Rows))
	return office.WriteCSV(file, func(yield func([]string) bool) {
		for _, row := range s.Rows {
			clear(fields)
			for i, value := range row {
				if fields[i] = value.text; value.kind == boolean {
					fields[i] = strings.ToUpper(value.text)
				}
			}
			if !yield(fields) {
				return
			}
		}
	})
}
