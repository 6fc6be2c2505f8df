package sheet_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

type JSON = servertest.JSON

type book struct {
	*servertest.Server
	id, uri string
}

func start(t *testing.T) book {
	s := servertest.Start(t)
	id := s.Do(http.MethodPost, "/api/v1/workbooks", JSON{"name": "Costs"}).Want(201).Text("id")
	return book{s, id, "/api/v1/workbooks/" + id}
}

func (b book) post(below string, body any) servertest.Reply {
	return b.Do(http.MethodPost, b.uri+below, body)
}

func (b book) set(body any) servertest.Reply { return b.Do(http.MethodPatch, b.uri+"/cells", body) }

func (b book) export(choice JSON) string {
	return b.Get(b.post("/export", choice).Want(201).Text("link")).Body
}

func TestCellsAreWrittenAndReadInRanges(t *testing.T) {
	b := start(t)
	b.set(`{"at":"b2","values":[["<Tea>",1.50,true],[],[null,9007199254740993,""]]}`).Want(200)
	b.set(`{"values":[["last"]]}`).Want(200)
	b.Get(b.uri+"/cells").Has("version", "3").
		Has("items", `[{"row":2,"values":[null,"<Tea>",1.50,true]},{"row":4,"values":[null,null,9007199254740993]},{"row":5,"values":["last"]}]`)
	b.Get(b.uri+"/cells?range=C3:B1").Has("items", `[{"row":2,"values":["<Tea>",1.50]}]`)
	b.Get(b.uri+"/cells?range=Z99").Has("items", `[]`)
	next := b.Get(b.uri+"/cells?limit=2").Has("items.#.row", "[2,4]").Text("next_cursor")
	b.Get(b.uri+"/cells?cursor="+next).Has("items.#.row", "[5]").Has("next_cursor", "")
	b.Get(b.uri+"/sheets").Has("items", `[{"name":"Sheet1","rows":5,"columns":4}]`)
}

func TestNoCellIsLostWithoutTheVersion(t *testing.T) {
	b := start(t)
	b.post("/import", JSON{"csv": "a,b\n1,2\n"}).Want(200)
	b.post("/sheets", JSON{"name": "Other"}).Want(200)
	for version, status := range map[int]int{0: 428, 2: 412} {
		set, file, query := JSON{"sheet": "Sheet1", "at": "B2", "values": [][]any{{nil}}}, JSON{"sheet": "sheet1", "csv": "x"}, ""
		if version > 0 {
			set["expectedVersion"], file["expectedVersion"], query = version, version, fmt.Sprint("&expectedVersion=", version)
		}
		b.set(set).Want(status)
		b.post("/import", file).Want(status)
		b.Do(http.MethodDelete, b.uri+"/sheets?sheet=Sheet1"+query, nil).Want(status)
	}
	b.post("/import", JSON{"sheet": "Sheet1", "csv": ",\n", "expectedVersion": 3}).Fails(422, "invalid_input")
	b.Get(b.uri+"/cells?sheet=Sheet1").Has("items.#.values", `[["a","b"],[1,2]]`).Has("version", "3")

	b.set(`{"sheet":"Sheet1","at":"A2","values":[[null,null]],"expectedVersion":3}`).Want(200)
	b.Get(b.uri+"/sheets").Has("items.0.rows", "1")
	b.post("/import", JSON{"sheet": "Sheet1", "csv": "1,5;2", "delimiter": "semicolon", "expectedVersion": 4}).Want(200)
	b.Get(b.uri+"/cells?sheet=Sheet1").Has("items.#.values", `[["1,5",2]]`)
	b.Do(http.MethodDelete, b.uri+"/sheets?sheet=Sheet1&expectedVersion=5", nil).Want(200)
	b.Do(http.MethodDelete, b.uri+"/sheets", nil).Fails(409, "last_sheet")
}

func TestSheetNames(t *testing.T) {
	b := start(t)
	for _, name := range []string{" ", "a/b", "'a", "a\nb", strings.Repeat("🌱", 16)} {
		b.post("/sheets", JSON{"name": name}).Fails(422, "invalid_input")
	}
	b.post("/sheets", JSON{"name": "SHEET1"}).Fails(409, "name_taken")
	b.Do(http.MethodPatch, b.uri+"/sheets", JSON{"name": "SHEET1"}).Want(200)
	b.post("/import", JSON{"sheet": "März", "csv": "1"}).Want(200)
	b.Get(b.uri+"/sheets").Has("items.#.name", `["SHEET1","März"]`)
	b.set(`{"values":[[1]]}`).Fails(422, "invalid_input")
	b.set(`{"sheet":"April","values":[[1]]}`).Fails(404, "not_found")
	b.post("/export", JSON{"fileType": "csv"}).Fails(422, "invalid_input")
}

func TestWhatNoSheetCanHoldIsRefused(t *testing.T) {
	b := start(t)
	long := strings.Repeat("x", 32_767)
	for _, body := range []JSON{
		{"at": "XFD500000", "values": [][]int{{1}}},
		{"at": "XFD1", "values": [][]int{{1, 2}}},
		{"values": [][]string{{long + "x"}}},
		{"values": [][]string{{long, long, long, long, long}}},
	} {
		b.set(body).Fails(413, "too_large")
	}
	for value, status := range map[string]int{"[1]": 422, "{}": 422, "1e999": 400} {
		b.set(`{"values":[[`+value+`]]}`).Fails(status, "invalid_input")
	}
	b.Get(b.uri).Has("version", "1")
}

func TestExportsHoldValuesAndNoFormula(t *testing.T) {
	b := start(t)
	b.set(`{"values":[["=1+1","Grüße, \"you\"",-1.5],[],[true,"007",9007199254740993]]}`).Want(200)
	b.post("/import", JSON{"sheet": "R&D", "csv": "a,b\n1\n"}).Want(200)
	for sheet, want := range map[string]string{
		"Sheet1": "\ufeff'=1+1,\"Grüße, \"\"you\"\"\",-1.5\n,,\nTRUE,007,9007199254740993\n",
		"R&D":    "a,b\n1,\n",
	} {
		if got := b.export(JSON{"fileType": "csv", "sheet": sheet}); got != want {
			t.Errorf("%s is %q, want %q", sheet, got, want)
		}
	}

	file, err := excelize.OpenReader(strings.NewReader(b.export(JSON{})))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := file.GetRows("Sheet1")
	const want = `[Sheet1 R&D] [[=1+1 Grüße, "you" -1.5] [] [TRUE 007 9007199254740993]] <nil>`
	if got := fmt.Sprint(file.GetSheetList(), rows, err); got != want {
		t.Errorf("the workbook is %s, want %s", got, want)
	}
	// A number is the cell with no type.
	for cell, want := range map[string]excelize.CellType{"A1": excelize.CellTypeInlineString, "C1": excelize.CellTypeUnset, "A3": excelize.CellTypeBool} {
		formula, _ := file.GetCellFormula("Sheet1", cell)
		if got, err := file.GetCellType("Sheet1", cell); err != nil || got != want || formula != "" {
			t.Errorf("%s has type %v and formula %q, %v", cell, got, formula, err)
		}
	}
}

func TestAnAgentsRestoreWaitsForApproval(t *testing.T) {
	b := start(t)
	bot := b.Agent("bot").Grant("sheet", b.id, "viewer")
	write := JSON{"workbookId": b.id, "values": [][]any{{"Tea", int64(9007199254740993), nil}}}
	bot.Call("arinova.sheet.set_cells", write).Has("error.code", "PERMISSION_DENIED")
	bot.Grant("sheet", b.id, "editor")
	saved := b.post("/versions", JSON{}).Want(201).Text("id")
	bot.Call("arinova_sheet", JSON{"sub_action": "set_cells", "params": write}).Has("status", "success")

	paused := bot.Call("arinova.sheet.restore_version", JSON{"workbookId": b.id, "versionId": saved, "expectedHeadVersionId": saved})
	bot.Call("arinova.sheet.get_cells", JSON{"workbookId": b.id}).Has("result.items.#.values", `[["Tea",9007199254740993]]`)
	b.Approve(paused).Want(200)
	b.Get(b.uri+"/cells").Has("items", "[]")
}

func TestASavedVersionIsReadWithoutRestoringIt(t *testing.T) {
	b := start(t)
	b.set(`{"values":[["old"]]}`).Want(200)
	saved := b.post("/versions", nil).Want(201).Text("id")
	b.post("/import", JSON{"csv": "new\nrows", "expectedVersion": 2}).Want(200)
	b.Get(b.uri+"/cells?versionId="+saved).Has("items.#.values", `[["old"]]`).Has("version", "2")
	b.Get(b.uri+"/sheets?versionId="+saved).Has("items.0.rows", "1")
	other := b.Do(http.MethodPost, "/api/v1/workbooks", JSON{"name": "Other"}).Text("id")
	b.Do(http.MethodGet, "/api/v1/workbooks/"+other+"/cells?versionId="+saved, nil).Fails(404, "not_found")
}
