package sheet

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func encoded(t *testing.T, rows [][]Value) string {
	t.Helper()
	data, err := json.Marshal(rows)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestParseCSV(t *testing.T) {
	const plain = `[["item","cost"],["Tea",1.50]]`
	for _, c := range []struct{ file, want string }{
		{"item,cost\nTea,1.50\n", plain},
		{"\ufeffitem,cost\r\nTea,1.50", plain},
		{"item,cost\rTea,1.50\r", plain},
		{"item;cost\nTea;1.50\n", plain},
		{"item\tcost\nTea\t1.50\n", plain},
		{"sep=|\r\nitem|cost\r\nTea|1.50\r\n", plain},
		{"\"item\";\"cost\"\n\"Tea\";\"1.50\"\n", plain},
		{"Title\n\na;b\n1,5;1.234\n0.125;2\n", `[["Title"],[],["a","b"],["1,5","1.234"],[0.125,2]]`},
		{"notes\none; two\nthree\n", `[["notes"],["one; two"],["three"]]`},
		{"\n\"a\n\nb\",\r\n\r\nc,d\n", `[[],["a\n\nb",null],[],["c","d"]]`},
		{"007,4111111111111111,1E5,+1,-2,1.,TRUE,true,=A1,01/02/2024, 1", `[["007","4111111111111111","1E5","+1",-2,"1.",true,"true","=A1","01/02/2024"," 1"]]`},
		{"1.5E+03,2e-05,1E+999,1e+", `[[1.5E+03,2e-05,"1E+999","1e+"]]`},
		{"'=A1,''=A1,'tis,'-2", `[["=A1","'=A1","'tis","'-2"]]`},
		{"1,5;2,5\n", "parted by ',' or by ';'"},
		{"a,b\nc,\"d\ne,f\n", "line 2"},
	} {
		var got string
		if rows, err := parseCSV(c.file, 0); err != nil {
			got = err.Error()
		} else {
			got = encoded(t, rows)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q gives %s, want %s", c.file, got, c.want)
		}
	}
}

func TestPositionsAgreeWithExcelize(t *testing.T) {
	for column := range maxColumns {
		want := position{column * 7, column}
		name, err := excelize.CoordinatesToCellName(want.column+1, want.row+1)
		if got, wrong := parsePosition(strings.ToLower(name)); err != nil || wrong != nil || got != want || want.String() != name {
			t.Fatalf("%s is %v: %v, %v", name, got, err, wrong)
		}
	}
	for _, bad := range []string{"A", "1", "A0", "A-1", "A+1", "XFE1", "A500001", "A1:", "A1:B2:C3", strings.Repeat("Z", 40) + "1"} {
		if _, _, err := parseRange(bad); err == nil {
			t.Errorf("%q passed for a range", bad)
		}
	}
}

func TestAnyTextSurvivesXLSX(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"=", "_", "_x0041_", "_x005F_", "_x0041", "\x00", "\x1b", "\r", "\n", "\t", " ", "<", "&", `"`, "]]>", "🌱", "\uffff", "a"}
	rows := make([][]Value, 300)
	for r := range rows {
		var s string
		for range 1 + random.IntN(5) {
			s += pieces[random.IntN(len(pieces))]
		}
		rows[r] = []Value{textValue(s)}
	}
	const name = `R&D <"1">`
	var file bytes.Buffer
	if err := writeXLSX(&file, &Workbook{Sheets: []Sheet{{Name: name, Rows: rows}}}); err != nil {
		t.Fatal(err)
	}
	opened, err := excelize.OpenReader(&file)
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	for r, row := range rows {
		if got, err := opened.GetCellValue(name, position{row: r}.String()); err != nil || got != row[0].text {
			t.Errorf("%q came back as %q, %v", row[0].text, got, err)
		}
	}
}

func FuzzCSV(f *testing.F) {
	f.Add("a;b\r\n\r\n\"x\ny\";-1.5\n")
	f.Add("sep=\t\n=1\tTRUE\n")
	f.Fuzz(func(t *testing.T, file string) {
		rows, err := parseCSV(file, 0)
		book := newWorkbook()
		if err == nil {
			_, err = book.write(&book.Sheets[0], position{}, rows)
		}
		if err != nil {
			return
		}
		var out bytes.Buffer
		if err := writeCSV(&out, &book.Sheets[0]); err != nil {
			t.Fatal(err)
		}
		again, err := parseCSV(out.String(), ',')
		if err != nil {
			t.Fatalf("the export %q cannot be imported: %v", &out, err)
		}
		for r, row := range book.Sheets[0].Rows {
			for c, value := range row {
				if value.kind == number && !strings.HasPrefix(out.String(), "sep=") && again[r][c] != value {
					t.Fatalf("%v in %s came back as %v", value, position{r, c}, again[r][c])
				}
			}
		}
	})
}
