package complete

import (
	"slices"
	"testing"

	"github.com/tidwall/gjson"
)

func TestAServerCannotForgeCandidates(t *testing.T) {
	items := gjson.Parse(`[{"id":"a\nb"},{"id":"a\tb"},{"id":"\u001b[2J"},{"id":":0"},{"id":"--confirm"},{"id":"$(x)"},{"id":""},
		{"id":"ok","title":"two\nlines\u001b $(x)"},{"id":"ok"},{"id":12345678901234567890}]`).Array()
	want := []string{"ok\ttwo lines\\x1b $ (x)", "12345678901234567890"}
	if got := offerItems(items, "", []string{"id"}); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
