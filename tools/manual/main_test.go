package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/calternal/calternal/internal/cli"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/testkit/proctest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestReferenceHasEveryActionAndFlag(t *testing.T) {
	root := must(cli.Tree())
	page := reference(root)
	for _, action := range must(registry.Embedded()).Commands("") {
		if heading := "\n### calternal action " + action.Area + " " + action.Verb + "\n"; strings.Count(page, heading) != 1 {
			t.Errorf("%q is not there once", heading)
		}
	}
	root.PersistentFlags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden && !strings.Contains(page, "--"+flag.Name) {
			t.Errorf("--%s is missing", flag.Name)
		}
	})
	for _, want := range []string{"| `--chunk-size ", "| `--if-match ", "| [put](#calternal-put) |", "\n## calternal put\n"} {
		if !strings.Contains(page, want) {
			t.Errorf("%q is missing", want)
		}
	}
}

func TestCheckFindsAStalePageAndLeavesIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "reference.md")
	for _, check := range []bool{false, true} {
		if err := run(options{reference: path, check: check}); err != nil {
			t.Fatal(err)
		}
	}
	must(0, os.WriteFile(path, []byte("old"), 0o600))
	if err := run(options{reference: path, check: true}); err == nil || string(must(os.ReadFile(path))) != "old" {
		t.Errorf("the check gave %v", err)
	}
}

// typeset fails the test on any warning.
func typeset(t *testing.T, source string) string {
	t.Helper()
	proctest.Require(t, "groff")
	var warnings strings.Builder
	cmd := exec.CommandContext(t.Context(), "groff", "-man", "-ww", "-Tutf8", "-P-cbou")
	cmd.Stdin, cmd.Stderr = strings.NewReader(source), &warnings
	out, err := cmd.Output()
	if err != nil || warnings.Len() > 0 {
		t.Fatalf("groff: %v\n%s", err, &warnings)
	}
	return string(out)
}

func TestManPagesAreValid(t *testing.T) {
	var all strings.Builder
	for _, c := range chapters(must(cli.Tree())) {
		all.WriteString(manPage(c, time.Time{}))
	}
	out := typeset(t, all.String())
	for _, want := range []string{"CALTERNAL(1)", "CALTERNAL-PUT(1)", "CALTERNAL-ACTION-NOTES(1)", "calternal action notes retitle"} {
		if !strings.Contains(out, want) {
			t.Errorf("%q is missing", want)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	const awkward = ".SH 'a' \"b\" \\fB `c` ~^ --é"
	root := &cobra.Command{Use: "calternal", Short: "x", Long: "a *b* <c> | [d](e)", Example: awkward}
	if page := reference(root); !strings.Contains(page, `a \*b\* \<c> \| \[d](e)`) {
		t.Errorf("the reference is:\n%s", page)
	}
	if out := typeset(t, manPage(chapter{head: root}, time.Time{})); !strings.Contains(out, awkward) {
		t.Errorf("the man page is:\n%s", out)
	}
}
