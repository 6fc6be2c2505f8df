package target

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Headers are saved as lines, so whatever --header accepts must read back the same.
func FuzzAHeaderSurvivesSaving(f *testing.F) {
	for _, line := range []string{"X-Team: salt, pepper", "a:", "X: a:b ", "#X: y", " X: y", "X: a\nY: b", "hush"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		given, saved := http.Header{}, http.Header{}
		if !addHeader(given, line) {
			return
		}
		if err := addHeaders(saved, line, "store"); err != nil || !cmp.Equal(given, saved) {
			t.Errorf("%q was %v and reads back as %v, %v", line, given, saved, err)
		}
	})
}

func TestABadHeaderLineIsNumberedAndNotRepeated(t *testing.T) {
	err := addHeaders(http.Header{}, "# gateway\r\n\r\nhush\r\n", "headers.txt")
	if err == nil || !strings.Contains(err.Error(), "headers.txt: line 3") || strings.Contains(err.Error(), "hush") {
		t.Errorf("got %v", err)
	}
}
