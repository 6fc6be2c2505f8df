package scan

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/calternal/calternal/internal/testkit/proctest"
)

// Each folder of one repository gets random rules, so git runs only once.
func TestIgnoreAgreesWithGit(t *testing.T) {
	proctest.Require(t, "git")
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	rules := func() (text string) {
		for range 1 + random.IntN(4) {
			text += pick("", "", "", "!", "!", "#") + pick("", "", "/")
			for i := range 1 + random.IntN(5)/2 {
				text += "/"[:min(i, 1)] + pick("a", "b", "*", "**", "**", "***", "?", "*.md", "*.m?", "?**", "[ab]", "[!a]", "[^b]*", "[a-c].md", "[c-a]", "[]a]", "[a-]",
					"[[:digit:]]", "[[:alpha:][:punct:]]", "[[:nope:]]", "[a", "[a/]", `\#c`, `\!d`, "#c", "!d", `\a`, `e\ f`, "e f", "*.*.*", `[\]-]`)
			}
			text += pick("", "", "", "", "/", "/", "  ", `\ `, `\`) + pick("\n", "\r\n")
		}
		return text
	}
	root := t.TempDir()
	var all []string
	for i := range 150 {
		top := fmt.Sprintf("t%d/", i)
		for _, name := range []string{"a/a/b", "a/b/a", "a/c.md", "a/1", "b", "c.md", "#c", "!d", "e f", "-", "]"} {
			write(t, root, top+name, "")
			all = append(all, top+name)
		}
		write(t, root, top+IgnoreName, rules())
		write(t, root, top+"a/"+IgnoreName, rules())
		all = append(all, top+IgnoreName, top+"a/"+IgnoreName)
	}
	r := scan(t, root, nil)
	git := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "git", args...)
		cmd.Dir, cmd.Env = root, proctest.NewSandbox("", root).With("GIT_CONFIG_NOSYSTEM=1").Env
		out, err := cmd.Output()
		must(t, err)
		return string(out)
	}
	git("init", "--quiet")
	kept := strings.Split(git("-c", "core.ignoreCase=false", "ls-files", "-z", "--others", "--exclude-per-directory="+IgnoreName), "\x00")
	scanned := paths(r)
	for _, path := range all {
		_, listed := slices.BinarySearch(scanned, path)
		if want := slices.Contains(kept, path); listed != want || r.Ignore.Match(path, false) == want {
			top, _, _ := strings.Cut(path, "/")
			outer, _ := os.ReadFile(filepath.Join(root, top, IgnoreName))
			inner, _ := os.ReadFile(filepath.Join(root, top, "a", IgnoreName))
			t.Errorf("%s: git keeps it: %v; rules %q and in a/ %q", path, want, outer, inner)
		}
	}
	if len(kept) < len(all)/2 || len(kept) > len(all)*19/20 {
		t.Errorf("git kept %d of %d files, which proves little", len(kept), len(all))
	}
}

func TestIgnoreFilesAsPeopleSaveThem(t *testing.T) {
	const rules = "*.tmp\r\ncre\u0300me/\r\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(rules)
	must(t, err)
	for _, text := range []string{rules, "\ufeff" + rules, wide, strings.ReplaceAll(rules, "\n", "")} {
		root := t.TempDir()
		for name, content := range map[string]string{IgnoreName: text, "a.tmp": "", "crème/a": "", "b": ""} {
			write(t, root, name, content)
		}
		r := scan(t, root, nil)
		same(t, paths(r), []string{IgnoreName, "b"})
		same(t, r.Unseen, []string{"a.tmp", "crème"})
		same(t, len(r.Problems), 0)
		remote := []bool{r.Ignore.Match("x/crème/y", false), r.Ignore.Match("x/crème", false), r.Ignore.Match("x/"+MarkerName, false)}
		same(t, remote, []bool{true, false, true})
	}
}

func TestAnUnreadableIgnoreFileStopsTheScan(t *testing.T) {
	for name, content := range map[string]string{
		IgnoreName: "cr\xe8me", "a/" + IgnoreName: "a\x00\n\x00", IgnoreName + "/folder": "", "b/" + IgnoreName: strings.Repeat("a", maxIgnoreFile+1),
	} {
		root := t.TempDir()
		write(t, root, name, content)
		if _, err := Scan(t.Context(), root, "", nil, nil); err == nil || !strings.Contains(err.Error(), IgnoreName) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func FuzzRules(f *testing.F) {
	f.Add("a/**/[!b-c]*\n!x", "a/b/d")
	f.Add(strings.Repeat("**/a*a*a*/", 30)+"b*", strings.Repeat("aaaaaaaa/", 100)+"c")
	f.Fuzz(func(t *testing.T, text, path string) {
		ig := Ignore{"": {rules: parseRules(text)}}
		if ig.Match(path, true) && !ig.Match(path+"/inside", false) {
			t.Errorf("%q leaves out %q but not what it holds", text, path)
		}
	})
}
