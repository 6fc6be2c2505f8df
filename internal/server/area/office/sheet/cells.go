package sheet

import (
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/office"
	"github.com/calternal/calternal/internal/server/fault"
)

// SheetRow is one row of a range.
type SheetRow struct {
	Row    int     `json:"row" doc:"Counted from 1"`
	Values []Value `json:"values" doc:"From the range's first column"`
}

type sheetPage struct {
	api.Page[SheetRow]
	Version int64 `json:"version" doc:"The workbook's version"`
}

type rangeInput struct {
	Reading
	InSheet
	Range string `query:"range" maxLength:"32" doc:"As in B2 or A1:C10; else all"`
}

func getCells(c *api.Call, in *rangeInput) (page sheetPage, err error) {
	w, err := workbooks().ReadAt(c, in.ID, in.VersionID)
	if err != nil {
		return page, err
	}
	s, err := w.Content.sheet(in.Sheet)
	if err != nil {
		return page, err
	}
	first, last, err := parseRange(in.Range)
	if err != nil {
		return page, err
	}
	values := func(r int) []Value {
		row := s.Rows[r]
		return trim(row[min(first.column, len(row)):min(last.column+1, len(row))], Value.blank)
	}
	page.Version = w.Version
	page.Page, err = list(c, in.Paging, first.row, min(last.row+1, len(s.Rows)),
		func(r int) bool { return len(values(r)) > 0 }, func(r int) SheetRow { return SheetRow{r + 1, values(r)} })
	return page, err
}

type cellBlock struct {
	OnSheet
	At     string    `json:"at,omitempty" maxLength:"16" doc:"The top left cell, as in B2; else below the last row"`
	Values [][]Value `json:"values" minItems:"1" doc:"Each is one row: a list of text, numbers, booleans and nulls" example:"[[\"Tea\",2]]"`
	office.Expecting
}

func setCells(c *api.Call, in *struct {
	office.ByID
	Body cellBlock
}) (office.Resource, error) {
	block := in.Body
	return editSheet(c, in.ID, block.Sheet, block.ExpectedVersion, func(w *Workbook, s *Sheet) (err error) {
		at := position{row: len(s.Rows)}
		if block.At != "" {
			if at, err = parsePosition(block.At); err != nil {
				return err
			}
		}
		replaced, err := w.write(s, at, block.Values)
		if err != nil {
			return err
		}
		return requireVersionIf(replaced, block.ExpectedVersion)
	})
}

type csvImport struct {
	OnSheet
	CSV       string `json:"csv" doc:"The file's text" example:"item,cost"`
	Delimiter string `json:"delimiter,omitempty" enum:"comma,semicolon,tab" doc:"Found if not given"`
	office.Expecting
}

func importCSV(c *api.Call, in *struct {
	office.ByID
	Body csvImport
}) (office.Resource, error) {
	file := in.Body
	rows, err := parseCSV(file.CSV, map[string]rune{"comma": ',', "semicolon": ';', "tab": '\t'}[file.Delimiter])
	if err != nil {
		return office.Resource{}, err
	}
	return workbooks().Edit(c, in.ID, file.ExpectedVersion, func(w *whole) error {
		s, err := w.Content.sheet(file.Sheet)
		if fault.Is(err, fault.NotFound) {
			s, err = w.Content.add(file.Sheet)
		}
		if err != nil {
			return err
		}
		if err := requireVersionIf(len(s.Rows) > 0, file.ExpectedVersion); err != nil {
			return err
		}
		s.Rows = nil
		if _, err := w.Content.write(s, position{}, rows); err != nil || len(s.Rows) > 0 {
			return err
		}
		return fault.Invalidf("the CSV holds no values").Hint("check that the file is not empty")
	})
}
