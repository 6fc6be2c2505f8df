package automation_test

import (
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/server/area/automation"
	"github.com/calternal/calternal/internal/server/fault"
)

func TestCanonicalPaths(t *testing.T) {
	for text, want := range map[string]string{
		"/Bot/Plan.md":       "/Bot/Plan.md",
		"/Bot/Cafe\u0301.MD": "/Bot/Caf\u00e9.MD",
		"/Bot/a%2Fb 100%.md": "/Bot/a%2Fb 100%.md",
		"/Bot/..plan...md":   "/Bot/..plan...md",
		"/Bot/ｗｉｄｅ.md":       "/Bot/ｗｉｄｅ.md",
	} {
		if got, err := automation.ParsePath(text); err != nil || automation.Rooted(got) != want {
			t.Errorf("%q gave %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestBadPathsAreRefusedNotMended(t *testing.T) {
	bad := []string{"", "/", "//", "Bot/a.md", "/Bot/a.md/", "/Bot/a.txt", "/Bot/.md", "//Bot/a.md", "/Bot//a.md", `/Bot\a.md`,
		"/Bot/a\x00.md", "/Bot/a%00.md", "/Bot/a\n.md", "/Bot/a\u0085.md", "/Bot/\xff.md", "https://example.com/a.md",
		"/Bot/" + strings.Repeat("a", 253) + ".md", strings.Repeat("/abc", 256) + ".md"}
	for _, dots := range []string{".", "..", "%2e", "%2E%2e", ".%2e", "%252e%252E", "%25252e.", "%%32%65%2%45", "%c0%ae%C0%AE", "%u002e.", "．．", "‥"} {
		for _, slash := range []string{"/", "%2f", "%252F", "%5c", "%c0%af", "／", "＼"} {
			bad = append(bad, "/Bot/"+dots+slash+"100%.md", "/"+dots+slash+"a.md")
		}
	}
	for _, text := range bad {
		if got, err := automation.ParsePath(text); !fault.Is(err, fault.Invalid) {
			t.Errorf("%q gave %q, %v", text, got, err)
		}
	}
}

func FuzzParsePath(f *testing.F) {
	for _, seed := range []string{"/Bot/a.md", "/a/%252e%2e/b.md", "/e\u0301%2F.md"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := automation.ParsePath(text)
		if err != nil {
			return
		}
		rooted := automation.Rooted(parsed)
		if again, err := automation.ParsePath(rooted); err != nil || again != parsed || path.Clean(rooted) != rooted {
			t.Fatalf("%q is not canonical: %q, %v", rooted, again, err)
		}
		for before := ""; err == nil && rooted != before; {
			if strings.Contains(rooted, "/../") {
				t.Fatalf("%q decodes to %q", text, rooted)
			}
			before = rooted
			rooted, err = url.PathUnescape(rooted)
		}
	})
}
