package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

func TestMain(m *testing.M) {
	addModifiers()
	os.Exit(m.Run())
}

func TestResolve(t *testing.T) {
	saved := results{"read": json.RawMessage(`{"n":9007199254740993,"url":"/a/b","text":"x\ny\n","data":"aGk="}`)}
	for input, want := range map[string]string{
		`{"a":[{"$result":"read.n"},null,1.50]}`:   `{"a":[9007199254740993,null,1.50]}`,
		`{"$result":"read.url|@basename"}`:         `"b"`,
		`{"$result":"read.text|@lines"}`:           `["x","y"]`,
		`{"$result":"read.data|@unbase64"}`:        `"hi"`,
		`{"$join":["id ",{"$result":"read.url"}]}`: `"id /a/b"`,
	} {
		value, err := saved.resolve(json.RawMessage(input))
		if got, _ := json.Marshal(value); err != nil || string(got) != want {
			t.Errorf("%s gave %s, %v; want %s", input, got, err, want)
		}
	}
	for input, want := range map[string]string{
		`[{"$result":"raed.n"}]`:            "no earlier case",
		`{"$result":"read.etag"}`:           "there is no read.etag",
		`{"$result":"read.etag|@basename"}`: "there is no read.etag",
	} {
		_, err := saved.resolve(json.RawMessage(input))
		wantError(t, err, want)
	}
}

func TestBadPlansAreRefusedBeforeAnythingRuns(t *testing.T) {
	now, err := readSource(t.Context(), "../..")
	if err != nil {
		t.Fatal(err)
	}
	load := func(text string) error {
		_, err := loadPlan(saveFile(t, filepath.Join(t.TempDir(), "plan.json"), text), now.actions)
		return err
	}
	for cases, want := range map[string]string{
		``:                                      "no cases",
		`{"operation":"get_notes"}`:             "case 1 (get_notes): no action",
		`{"operation":"get_note","expects":{}}`: "expects",
		`{"operation":"get_note","expect_status":202}`:               "from 400 to 599",
		`{"operation":"get_note","expect_status":404,"save_as":"a"}`: "no result",
		`{"operation":"get_note","as":"bot.token"}`:                  "a browser cannot",
		`{"operation":"create_note","until_ready":true}`:             "only a read",
	} {
		wantError(t, load(`{"version":1,"cases":[`+cases+`]}`), want)
	}
	wantError(t, load(`{"version":2,"steps":[]}`), "version")
	if err := load("\uFEFF{\"version\":1,\r\n\"cases\":[{\"operation\":\"list_notes\"}]}\r\n"); err != nil {
		t.Error(err)
	}
}
