package batch

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/calternal/calternal/internal/failure"
)

func split(t *testing.T, input string) (lines []string) {
	t.Helper()
	err := eachLine(iotest.HalfReader(strings.NewReader(input)), func(number int, text []byte, err error) bool {
		if err != nil {
			text = []byte(err.Error())
		}
		lines = append(lines, fmt.Sprintf("%d %s", number, text))
		return true
	})
	if err != nil {
		t.Fatal(err)
	}
	return lines
}

func wide(text string, order unicode.Endianness) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func sameHoweverSaved(t *testing.T, text string) {
	t.Helper()
	want, crlf := split(t, text), strings.ReplaceAll(text, "\n", "\r\n")
	for i, saved := range []string{crlf, markUTF8 + crlf, wide(crlf, unicode.LittleEndian), wide(text, unicode.BigEndian)} {
		if got := split(t, saved); !slices.Equal(got, want) {
			t.Errorf("form %d: got %.60q, want %.60q", i, got, want)
		}
	}
}

func TestALongLineFailsAlone(t *testing.T) {
	longest, refusal := strings.Repeat("x", maxLine), " the line is longer than the limit of 132 KiB"
	text := longest + "\n" + longest + "x\n \t\n" + strings.Repeat(longest, 3) + "\nlast"
	if got := split(t, text); !slices.Equal(got, []string{"1 " + longest, "2" + refusal, "4" + refusal, "5 last"}) {
		t.Errorf("got %.60q", got)
	}
	sameHoweverSaved(t, text)
}

func TestABrokenCharacterFailsAlone(t *testing.T) {
	got := split(t, markLittle+"\x00\xd8\n\x00a\x00\n\x00b")
	if len(got) != 3 || !strings.Contains(got[0], "not valid") || got[1] != "2 a" || !strings.Contains(got[2], "not valid") {
		t.Errorf("got %q", got)
	}
}

func TestALineTruncatedByAReadErrorDoesNotRun(t *testing.T) {
	var got []Outcome
	input := io.MultiReader(strings.NewReader(read+strings.TrimSpace(write)), iotest.ErrReader(io.ErrClosedPipe))
	err := Batch{Find: find, Call: succeed}.Run(t.Context(), input, into(&got))
	if len(got) != 1 || !failure.Is(err, failure.Failed) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func FuzzLines(f *testing.F) {
	for _, seed := range []string{
		read + "\n" + write, `{"action":"read","action":"write"}`, `{"action":"write","input":{"body":"\ud800"}}`,
		"[]\n7\n{", "\u0a0a\u0a00\u010a \ufffd😀\n" + read, wide(read, unicode.BigEndian) + "\xd8",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var got []Outcome
		err := Batch{Find: find, Call: succeed, Parallel: 1}.Run(t.Context(), strings.NewReader(text), into(&got))
		if failed := slices.ContainsFunc(got, func(o Outcome) bool { return o.Failure != nil }); failed != (err != nil) || len(got) != len(split(t, text)) {
			t.Errorf("got %+v, %v", got, err)
		}
		if utf8.ValidString(text) && !strings.Contains(text, markUTF8) {
			sameHoweverSaved(t, text)
		}
	})
}
