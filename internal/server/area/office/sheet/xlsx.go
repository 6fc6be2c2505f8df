package sheet

import (
	"archive/zip"
	"bufio"
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const (
	schemas       = "http://schemas.openxmlformats.org/"
	mainSpace     = schemas + "spreadsheetml/2006/main"
	relationSpace = schemas + "officeDocument/2006/relationships"
	mediaType     = "application/vnd.openxmlformats-officedocument.spreadsheetml."
	relations     = `<Relationships xmlns="` + schemas + `package/2006/relationships">%s</Relationships>`
	relation      = `<Relationship Id="r%d" Type="` + relationSpace + `/%s" Target="%s"/>`
	override      = `<Override PartName="/xl/%s" ContentType="` + mediaType + `%s+xml"/>`
)

// writeXLSX writes the smallest package that spreadsheets open: values alone,
// with text inline, where it is never taken for a formula.
func writeXLSX(w io.Writer, book *Workbook) error {
	var types, sheets, targets strings.Builder
	archive := zip.NewWriter(w)
	for i, s := range book.Sheets {
		fmt.Fprintf(&types, override, sheetPart(i), "worksheet")
		fmt.Fprintf(&targets, relation, i+1, "worksheet", sheetPart(i))
		fmt.Fprintf(&sheets, `<sheet name="%s" sheetId="%d" r:id="r%[2]d"/>`, escape(s.Name), i+1)
	}
	for _, part := range [][2]string{
		{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			fmt.Sprintf(override, "workbook.xml", "sheet.main") + types.String() + `</Types>`},
		{"_rels/.rels", fmt.Sprintf(relations, fmt.Sprintf(relation, 1, "officeDocument", "xl/workbook.xml"))},
		{"xl/workbook.xml", `<workbook xmlns="` + mainSpace + `" xmlns:r="` + relationSpace + `"><sheets>` + sheets.String() + `</sheets></workbook>`},
		{"xl/_rels/workbook.xml.rels", fmt.Sprintf(relations, &targets)},
	} {
		if err := writePart(archive, part[0], func(out *bufio.Writer) { fmt.Fprint(out, part[1]) }); err != nil {
			return err
		}
	}
	for i, s := range book.Sheets {
		if err := writePart(archive, "xl/"+sheetPart(i), s.writeXML); err != nil {
			return err
		}
	}
	return archive.Close()
}

func sheetPart(i int) string { return fmt.Sprintf("worksheets/sheet%d.xml", i+1) }

// writePart lets write ignore errors: the buffer keeps the first for Flush.
func writePart(archive *zip.Writer, name string, write func(*bufio.Writer)) error {
	part, err := archive.Create(name)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(part)
	fmt.Fprint(out, xml.Header)
	write(out)
	return out.Flush()
}

func (s Sheet) writeXML(out *bufio.Writer) {
	fmt.Fprint(out, `<worksheet xmlns="`+mainSpace+`"><sheetData>`)
	for r, row := range s.Rows {
		fmt.Fprintf(out, `<row r="%d">`, r+1)
		for c, value := range row {
			switch at := (position{r, c}); {
			case value.kind == empty:
			case value.kind == boolean:
				fmt.Fprintf(out, `<c r="%s" t="b"><v>%d</v></c>`, at, strings.Count(value.text, "true"))
			case value.kind == number && !longInteger(value.text):
				fmt.Fprintf(out, `<c r="%s"><v>%s</v></c>`, at, value.text)
			default:
				fmt.Fprintf(out, `<c r="%s" t="inlineStr"><is><t xml:space="preserve">%s</t></is></c>`, at, escape(value.text))
			}
		}
		fmt.Fprint(out, `</row>`)
	}
	fmt.Fprint(out, `</sheetData></worksheet>`)
}

// longInteger reports a whole number, such as an ID, whose last digits a spreadsheet would turn into zeros.
func longInteger(number string) bool {
	return !strings.ContainsAny(number, ".eE") && digits(strings.TrimRight(number, "0")) > shownDigits
}

// escape escapes text for XLSX. That encodes the characters XML cannot hold as
// _xHHHH_, so text that already looks like such an escape is escaped too.
func escape(s string) string {
	var spelt, escaped strings.Builder
	for i, r := range s {
		if r < ' ' && r != '\t' && r != '\n' || r == 0xfffe || r == 0xffff || r == '_' && looksEscaped(s[i:]) {
			fmt.Fprintf(&spelt, "_x%04X_", r)
		} else {
			spelt.WriteRune(r)
		}
	}
	_ = xml.EscapeText(&escaped, []byte(spelt.String())) // a Builder never fails
	return escaped.String()
}

// looksEscaped reports whether s starts like an _xHHHH_ escape. It does not require
// the closing underscore, which the next character's escape could supply.
func looksEscaped(s string) bool {
	if len(s) < len("_x0000_") || s[1] != 'x' {
		return false
	}
	_, err := strconv.ParseUint(s[2:6], 16, 16)
	return err == nil
}
