package registry_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/calternal/calternal/contracts"
	"github.com/calternal/calternal/internal/registry"
)

func TestOpenGivesTheSameHoweverTheFileWasSaved(t *testing.T) {
	embedded, _ := registry.Embedded()
	want, _ := embedded.Action("get_note")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(contracts.Actions)
	path := filepath.Join(t.TempDir(), "actions.json")
	open := func(text string) (*registry.Registry, error) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return registry.Open(path)
	}
	for name, text := range map[string]string{
		"clean": contracts.Actions, "BOM": "\ufeff" + contracts.Actions, "UTF-16": wide,
		"CRLF": strings.ReplaceAll(contracts.Actions, "\n", "\r\n"), "one line": strings.ReplaceAll(contracts.Actions, "\n", ""),
	} {
		opened, err := open(text)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got, err := opened.Action("get_note"); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v", name, err)
		}
	}
	opened, _ := open(contracts.Actions)
	if opened.SHA256() != embedded.SHA256() {
		t.Error("the hash is not the file's")
	}
	if _, err := open(contracts.Actions[:len(contracts.Actions)/20]); err == nil {
		t.Error("a file that was cut short opened")
	}
	if _, err := opened.Action("get_note"); err == nil {
		t.Error("an entry was read before it was asked for")
	}
}
