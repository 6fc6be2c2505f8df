package tree_test

import (
	"path"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/server/storage/tree"
)

func TestParsePath(t *testing.T) {
	for text, want := range map[string]tree.Path{"": "", "/": "", "/a/b/": "a/b", "cre\u0300me": "crème", "x%2Fy": "x%2Fy", "a/...": "a/..."} {
		if got, err := tree.ParsePath(text); got != want || err != nil {
			t.Errorf("ParsePath(%q) = %q, %v", text, got, err)
		}
	}
	for _, text := range []string{"//", "a//b", ".", "a/../b", `a\b`, "a\x00", "a\u0085", "\xff", strings.Repeat("x", 256), strings.Repeat("ab/", 400)} {
		if got, err := tree.ParsePath(text); err == nil {
			t.Errorf("ParsePath(%q) = %q", text, got)
		}
	}
}

func FuzzParsePath(f *testing.F) {
	for _, seed := range []string{"a/b", "/a/", "a/../b", "cre\u0300me/\u0338"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := tree.ParsePath(text)
		if err != nil {
			return
		}
		if again, err := tree.ParsePath(string(got)); again != got || err != nil {
			t.Errorf("%q is not canonical: %q, %v", got, again, err)
		}
		if rooted := "/" + string(got); path.Clean(rooted) != rooted {
			t.Errorf("%q can name another place", got)
		}
	})
}
