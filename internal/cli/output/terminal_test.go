//go:build unix

package output

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/rivo/uniseg"
)

// onTerminal prints doc to a real pseudo-terminal and returns what arrived.
func onTerminal(t *testing.T, width int, env map[string]string, o Options, doc string) string {
	t.Helper()
	display, tty, err := pty.Open()
	if err != nil {
		t.Skipf("no pseudo-terminal: %v", err)
	}
	defer func() { _ = display.Close() }()
	if err := pty.Setsize(tty, &pty.Winsize{Rows: 24, Cols: uint16(width)}); err != nil {
		t.Fatal(err)
	}
	shown := make(chan []byte)
	go func() {
		// Linux reports the other side's closing as an error.
		all, _ := io.ReadAll(display)
		shown <- all
	}()
	o.Getenv = func(name string) string { return env[name] }
	if err := mustNew(t, tty, tty, o).Result([]byte(doc), nil); err != nil {
		t.Error(err)
	}
	_ = tty.Close()
	return strings.ReplaceAll(string(<-shown), "\r\n", "\n")
}

const notes = `[{"id":"n_0123456789ab","title":"計画 and a long title that goes on","size":1536},{"id":"n_2","title":"Short","size":12}]`

func TestTerminal(t *testing.T) {
	local := time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC).Local().Format("2006-01-02 15:04")
	for _, c := range []struct {
		name      string
		width     int
		options   Options
		doc, want string
	}{
		{"cut to fit", 40, Options{}, notes, "" +
			"ID              TITLE               SIZE\n" +
			"n_0123456789ab  計画 and a lon…  1.5 KiB\n" +
			"n_2             Short               12 B\n"},
		{"too narrow for a table", 20, Options{}, notes, "" +
			"id:    n_0123456789ab\ntitle: 計画 and a long title that goes on\nsize:  1.5 KiB\n\n" +
			"id:    n_2\ntitle: Short\nsize:  12 B\n"},
		{"object", 80, Options{}, `{"title":"2027-01-02T03:04:05Z","body":"a\u001b[2J","updated_at":"2027-01-02T03:04:05Z"}`,
			"title:      2027-01-02T03:04:05Z\nupdated_at: " + local + "\n\na\\x1b[2J\n"},
		{"camel case", 80, Options{}, `[{"eventId":"e","updatedAt":"2027-01-02T03:04:05Z","startDateTime":"2027-01-02T03:04:05Z"}]`,
			"EVENT ID  UPDATED AT        START DATE TIME\ne         " + local + "  2027-01-02 03:04 Z\n"},
		{"empty list", 80, Options{}, `{"items":[]}`, "no results\n"},
		{"JSON", 80, Options{JSON: true}, `{"a":1}`, "{\n  \"a\": 1\n}\n"},
		{"jq string", 80, Options{JQ: "."}, `"\u001b]0;x\u0007"`, "\\x1b]0;x\\x07\n"},
	} {
		if got := onTerminal(t, c.width, map[string]string{"NO_COLOR": "1"}, c.options, c.doc); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, c.want)
		}
	}
}

func TestTablesFitAndKeepIdentifiersWhole(t *testing.T) {
	doc := `[{"id":"n_0123456789ab","title":"` + strings.Repeat("👨‍👩‍👧計e\u0301", 30) + `","path":"` + strings.Repeat("p", 70) + `","etag":"\"0123456789.12\""}]`
	for width := 57; width < 130; width += 3 {
		got := onTerminal(t, width, map[string]string{"TERM": "dumb"}, Options{}, doc)
		for line := range strings.SplitSeq(got, "\n") {
			if uniseg.StringWidth(line) > width {
				t.Errorf("%q is wider than %d", line, width)
			}
		}
		if !strings.Contains(got, "n_0123456789ab") || !strings.Contains(got, `"0123456789.12"`) {
			t.Errorf("an ID or ETag was cut:\n%s", got)
		}
	}
}

func TestColour(t *testing.T) {
	for _, c := range []struct {
		env  map[string]string
		want bool
	}{{nil, true}, {map[string]string{"NO_COLOR": "1"}, false}, {map[string]string{"TERM": "dumb"}, false}} {
		if got := onTerminal(t, 80, c.env, Options{}, notes); strings.Contains(got, "\x1b[") != c.want {
			t.Errorf("with %v: %q", c.env, got)
		}
	}
}

func TestADiffIsColouredByWhatEachLineDoes(t *testing.T) {
	got := onTerminal(t, 80, nil, Options{}, `{"diff":"--- a\n+++ a\n@@ -1,2 +1,2 @@\n same\n--- old\n+++ new\u001b[8m\n"}`)
	want := "<2mdiff:>\n<1m--- a>\n<1m+++ a>\n<36m@@ -1,2 +1,2 @@>\n same\n<31m--- old>\n<32m+++ new\\x1b[8m>\n"
	if got = strings.NewReplacer("\x1b[0m", ">", "\x1b[", "<").Replace(got); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAListInARecordIsATableIfNothingIsLost(t *testing.T) {
	plain := map[string]string{"NO_COLOR": "1"}
	const board = `{"id":"b","columns":[{"id":"c1","name":"To do"},{"id":"c2","name":"Being reviewed"}]}`
	if got, want := onTerminal(t, 40, plain, Options{}, board), "id:      b\ncolumns:\n  ID  NAME\n  c1  To do\n  c2  Being reviewed\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for width, doc := range map[int]string{19: board, 40: strings.Replace(board, `"c2"`, `["c2"]`, 1)} {
		if got := onTerminal(t, width, plain, Options{}, doc); !strings.Contains(got, "columns.1.name: Being reviewed") {
			t.Errorf("at width %d, got %q", width, got)
		}
	}
}
