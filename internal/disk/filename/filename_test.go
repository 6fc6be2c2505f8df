package filename

import (
	"io/fs"
	"strings"
	"syscall"
	"testing"
)

func TestWindowsRefusal(t *testing.T) {
	for path, want := range map[string]string{
		"what?.txt": "'?'", "a:b/c": "':'", "a*": "'*'", `"a"`: `'"'`, "<a": "'<'", "a>": "'>'", "a|b": "'|'", "a\tb": `'\t'`,
		"dot.": "final dot", "space /a": "final dot or space",
		".profile": "", " a/b. c": "", "Café #1 (50%).txt": "",
	} {
		if got := windowsRefusal(path); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%q: got %q, want %q", path, got, want)
		}
	}
}

func TestFold(t *testing.T) {
	for _, pair := range [][2]string{{"README.md", "Readme.md"}, {"CAFÉ/a", "cafe\u0301/A"}, {"ΟΔΟΣ", "οδος"}} {
		if Fold(pair[0]) != Fold(pair[1]) {
			t.Errorf("%+q have different keys", pair)
		}
	}
	if Fold("cafe") == Fold("café") {
		t.Error("an accent was dropped")
	}
}

func TestExplain(t *testing.T) {
	if err := Explain("a?", &fs.PathError{Op: "rename", Err: syscall.EINVAL}); !strings.Contains(err.Error(), `cannot hold the name "a?"`) {
		t.Errorf("a rejected name gave %v", err)
	}
	if err := Explain("a", fs.ErrPermission); err.Error() != fs.ErrPermission.Error() {
		t.Errorf("another error became %v", err)
	}
}
