package markdown

import (
	"slices"
	"strings"
	"testing"
)

func TestTags(t *testing.T) {
	for file, want := range map[string]string{
		"#a (#b/c/) **#d**, #é。#日本 #12 #1-3 x#no &#38; \\#no":                "a|b/c|d|é|日本",
		"# Title #a\n## b\n##no\n> #c\n- [ ] #d\n\n|#e|\n|-|\n":              "a|c|d|e",
		"`#no` ``a ` #no`` ` #a\n```\n#no\n```\n\n    #no\n":                 "a",
		"`one\n#no`\n\n<div>\n#no\n</div>\n\nx <!-- > #no --> <a b=\"#no\">": "",
		"[x](#no) [ #no](u) [[p #no]] http://h/(#no) [ #a]\n\n[r]: #no":      "a",
		"---\ntags: [a, '#b', two words, null, {}]\n---\n#c":                 "a|b|two words|c",
		"---\r\nTags:\r\n- a\r\n- 2026\r\ntag: b c\r\n---\r\n":               "a|2026|b|c",
		"\ufeff---\ntags: \"#a, b c\"\n---\n":                                "a|b c",
		"---\nx: &x [a]\ntags: *x\n---\n":                                    "a",
		"---\ntags: [a\n---\n#b":                                             "b",
		"\xff\xfe#\x00a\x00":                                                 "a",
	} {
		if got := strings.Join(Parse([]byte(file)).Tags(), "|"); got != want {
			t.Errorf("%q has %q, want %q", file, got, want)
		}
	}
}

func renamer(to string) func(string) string {
	return func(tag string) string {
		if tag == "a" || strings.HasPrefix(tag, "a/") {
			return to + tag[1:]
		}
		return tag
	}
}

func TestRenameTags(t *testing.T) {
	const refused = ""
	for _, c := range []struct{ file, to, want string }{
		{"\ufeff#a #ab #a/x `#a`\r\n\xff", "b", "\ufeff#b #ab #b/x `#a`\r\n\xff"},
		{"\xff\xfe#\x00a\x00", "b", "\xff\xfe#\x00b\x00"},
		{"---\nt: a\ntags: [ x,  'a/y' , \"#a\" ] # a\n---\n", "b", "---\nt: a\ntags: [ x,  'b/y' , \"#b\" ] # a\n---\n"},
		{"---\ntags: ab, a,a/x\n---\n", "b", "---\ntags: ab, b,b/x\n---\n"},
		{"---\ntags: [a]\n---\n", "x, y", "---\ntags: [\"x, y\"]\n---\n"},
		{"---\ntags: [a, x, b]\n---\n#a #b", "b", "---\ntags: [b, x]\n---\n#b #b"},
		{"---\ntags: b a x\n---\n", "b", "---\ntags: b x\n---\n"},
		{"---\r\ntags:\r\n  - b\r\n  - a\r\nz: 1\r\n---\r\n", "b", "---\r\ntags:\r\n  - b\r\nz: 1\r\n---\r\n"},
		{"---\ntags:\n- b\n- a # why\n---\n", "b", "---\ntags:\n- b\n- b # why\n---\n"},
		{"#a", "two words", refused},
		{"#a", "2026", refused},
		{"---\ntags: a\n---\n", "two words", refused},
		{"---\ntags: &t [a]\nother: *t\n---\n", "b", refused},
		{"---\ntags: [a\n---\n#a", "b", refused},
	} {
		got, err := Parse([]byte(c.file)).RenameTags(renamer(c.to))
		if string(got) != c.want || (err != nil) != (c.want == refused) {
			t.Errorf("%q to %q gave %q, %v; want %q", c.file, c.to, got, err, c.want)
		}
	}
}

func FuzzRenameTags(f *testing.F) {
	f.Add("---\ntags: [a, b]\ntag: a/x c\n---\n# T #a\n- `#a` [#a](x) #a/b ^id\n")
	f.Add("---\ntags:\n  - &x a\n  - *x\n---\n> #a\n")
	f.Fuzz(func(t *testing.T, file string) {
		d, rename := Parse([]byte(file)), renamer("b")
		_ = slices.Collect(d.Blocks())
		if same, err := d.RenameTags(func(tag string) string { return tag }); err == nil && string(same) != file {
			t.Fatalf("renaming nothing gave %q", same)
		}
		renamed, err := d.RenameTags(rename)
		if err != nil {
			return
		}
		set := func(tags []string, change func(string) string) []string {
			for i, tag := range tags {
				tags[i] = strings.ToLower(change(tag))
			}
			slices.Sort(tags)
			return slices.Compact(tags)
		}
		if got, want := set(Parse(renamed).Tags(), strings.Clone), set(d.Tags(), rename); !slices.Equal(got, want) {
			t.Fatalf("%q has %q, want %q", renamed, got, want)
		}
	})
}

func TestBlocks(t *testing.T) {
	file := "---\na: 1\n---\n# Shed ^h\n\nOne\ntwo ^p-1\n- nails\n  - long ^n\n\n```\ncode ^no\n```\n> said\n\n^q\n\nTitle\n===\n"
	want := []Block{{4, "Shed", "h"}, {6, "One two", "p-1"}, {8, "nails", ""}, {9, "long", "n"}, {14, "said", "q"}, {18, "Title", ""}}
	for _, newline := range []string{"\n", "\r\n"} {
		if got := slices.Collect(Parse([]byte(strings.ReplaceAll(file, "\n", newline))).Blocks()); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
