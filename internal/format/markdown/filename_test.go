package markdown

import (
	"strings"
	"testing"
)

func TestFileName(t *testing.T) {
	for title, want := range map[string]string{
		"Plan":      "Plan.md",
		"Plan.md":   "Plan.md.md",
		"..":        "...md",
		"50% off":   "50% off.md",
		"x%20y":     "x%20y.md",
		"100%25":    "100%25.md",
		"a%2fb":     "a%2fb.md",
		"a%2Fb":     "a%252Fb.md",
		"a%252Fb":   "a%25252Fb.md",
		"%/":        "%%2F.md",
		`/\:*?"<>|`: "%2F%5C%3A%2A%3F%22%3C%3E%7C.md",
		"計画":        "計画.md",
	} {
		if got, err := FileName(title); err != nil || got != want || Title(got) != title {
			t.Errorf("FileName(%q) = %q, %v, read back as %q; want %q", title, got, err, Title(got), want)
		}
	}
	for title, mention := range map[string]string{
		"": "empty", " ": "empty", "a\nb": "control", "a\u009b": "control", "\xff": "UTF-8", strings.Repeat("/", 85): "too long",
	} {
		_, err := FileName(title)
		wantError(t, err, ErrInvalid, mention)
	}
}

func TestIsNote(t *testing.T) {
	for name, want := range map[string]bool{"a.md": true, "a.MD": true, ".md": false, "md": false, "a.mdx": false} {
		if IsNote(name) != want {
			t.Errorf("IsNote(%q) = %v", name, !want)
		}
	}
}

func FuzzFileName(f *testing.F) {
	f.Add("a%252F/%25")
	f.Fuzz(func(t *testing.T, title string) {
		name, err := FileName(title)
		if err != nil {
			return
		}
		if Title(name) != title || !IsNote(name) || strings.ContainsAny(name, reserved) {
			t.Errorf("%q is stored as %q and read as %q", title, name, Title(name))
		}
		// A file that arrives under any legal name keeps that name when retitled to its own title.
		if name = title + ".md"; !strings.ContainsAny(name, reserved) {
			if again, _ := FileName(Title(name)); again != name {
				t.Errorf("%q comes back as %q", name, again)
			}
		}
	})
}
