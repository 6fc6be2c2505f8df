package tagindex

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	const refused = ""
	for text, want := range map[string]Tag{
		" #Work/Clients ": "work/clients", "CRE\u0300ME": "crème", "salt, pepper": "salt, pepper", `12" vinyl`: `12" vinyl`,
		"": refused, "#": refused, "##a": refused, "a/": refused, "/a": refused, "a/../b": refused, "a / b": refused, "a\x1b": refused, "\xff": refused,
		strings.Repeat("a", MaxLength+1): refused, strings.Repeat("a/", MaxDepth) + "a": refused,
	} {
		if got, err := Parse(text); got != want || (err != nil) != (want == refused) {
			t.Errorf("%q gave %q, %v; want %q", text, got, err, want)
		}
	}
}
