package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/registry/generate"
)

func TestCommittedContractsAreCurrent(t *testing.T) {
	if err := run("../../contracts", true); err != nil {
		t.Error(err)
	}
}

func TestOnlyASuccessfulRunWrites(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	// step runs the tool, and returns actions.json as it is afterwards.
	step := func(check bool, wantError string) []byte {
		t.Helper()
		err := run(dir, check)
		if (err == nil) != (wantError == "") || err != nil && !strings.Contains(err.Error(), wantError) {
			t.Fatalf("got %v, want %q", err, wantError)
		}
		actions, err := os.ReadFile(filepath.Join(dir, "actions.json"))
		if err != nil {
			t.Fatal(err)
		}
		return actions
	}
	write("actions.json", "")
	if len(step(true, "openapi.json")) > 0 {
		t.Error("--check wrote a file")
	}
	current := step(false, "")
	step(true, "")

	write(generate.OverridesFile, `{"version":1,"operations":{"get_note":{"aliases":["read_note"]}}}`)
	step(true, "actions.json")
	write(generate.OverridesFile, `{"version":1,"operations":{"get_note":{"scopes":[]}}}`)
	if !bytes.Equal(step(false, `unknown key "scopes"`), current) {
		t.Error("a failed run changed actions.json")
	}
}
