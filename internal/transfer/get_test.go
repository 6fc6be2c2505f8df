package transfer

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/failure"
)

func skipWithoutUnixNames(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix names, modes and links")
	}
}

func TestGetKeepsNamesTimesAndModes(t *testing.T) {
	skipWithoutUnixNames(t)
	l := newDownloadFixture(t)
	want := map[string]string{"Bills/50% off #2; a+b?.txt": "one", "x%20y": "two", "x y": "two", "private": "new"}
	for name, content := range want {
		l.store(name, content)
	}
	for _, remotes := range [][]string{{""}, {"Bills/50% off #2; a+b?.txt", "x%20y", "x y", "private"}} {
		l.dir = t.TempDir()
		l.write("private", "old")
		for _, remote := range remotes {
			l.check(l.get(remote, remote, true))
		}
		l.wantFiles(want)
		for name := range want {
			info, err := os.Stat(filepath.Join(l.dir, name))
			l.check(err)
			if info.ModTime().UTC().Format(time.RFC3339) != getModified || name == "private" && info.Mode() != 0o600 {
				t.Errorf("%s has %v and %v", name, info.ModTime(), info.Mode())
			}
		}
	}
}

func TestALocalNameNeedNotBeUTF8(t *testing.T) {
	const latin1 = "caf\xe9.txt"
	if local, err := LocalFor(latin1, "a.txt", false); err != nil || local != latin1 {
		t.Errorf("got %q, %v", local, err)
	}
}

func TestGetPacksSmallFilesAndSkipsThemNextTime(t *testing.T) {
	l, want := newDownloadFixture(t), map[string]string{}
	for i := range 20 {
		name := fmt.Sprintf("d/%d/%d", i%3, i)
		want[name] = fmt.Sprint("file ", i)
		l.store(name, want[name])
	}
	l.check(l.get("d", "d", false))
	l.wantRanges()

	l.write("d/0/"+partialPrefix+strings.Repeat("0", partialDigits)+packedSuffix, "left by a killed run")
	l.write(Destination{Name: filepath.Join("d", "1", "1")}.partialStem()+partialSuffix, "fi")
	l.write("d/2/2", "file X")
	want["d/2/2"] = "file X"
	l.check(l.get("d", "d", false))
	l.wantFailed("d/2/2", failure.ConfirmationRequired)
	l.wantFiles(want)
	if l.packs != 1 || l.outcomes["d/0/0"].Status != Unchanged {
		t.Errorf("%d packs gave %v", l.packs, l.outcomes)
	}
}

func TestGetFetchesAloneWhatAPackDoesNotBring(t *testing.T) {
	for name, fault := range map[string]func(*downloadFixture) getFault{
		"damaged": func(*downloadFixture) getFault { return flipByte(513) },
		"changed": func(l *downloadFixture) getFault {
			return alterRequest(func(*http.Request) { l.store("d/a", "latest") })
		},
		"refused": func(*downloadFixture) getFault { return alterRequest(func(r *http.Request) { r.URL.Path += "/none" }) },
	} {
		l, want := newDownloadFixture(t), map[string]string{"a": "first", "b": "second"}
		l.store("d/a", want["a"])
		l.store("d/b", want["b"])
		if name == "changed" {
			want["a"] = "latest"
		}
		l.inject("pack", fault(l))
		l.check(l.get("d", ".", false))
		l.wantFiles(want)
		if len(l.ranges) == 0 || l.left != 0 {
			t.Errorf("%s: asked for %q, with the progress off by %d", name, l.ranges, l.left)
		}
	}
}

func TestGetStopsWhenEveryItemWouldFail(t *testing.T) {
	l := newDownloadFixture(t)
	l.store("d/a", "content")
	l.inject("pack", alterRequest(func(r *http.Request) { r.Header.Del("Authorization") }))
	if err := l.get("d", ".", false); !failure.Is(err, failure.Unauthenticated) || len(l.outcomes) > 0 {
		t.Errorf("got %v and %v", err, l.outcomes)
	}
	l.wantRanges()
}

func TestGetStaysInsideItsTarget(t *testing.T) {
	skipWithoutUnixNames(t)
	l := newDownloadFixture(t)
	for _, name := range []string{"a1", "a2", "a3", "a4", "good", "link", "out/f"} {
		l.store("d/"+name, name)
	}
	l.write("kept", "kept")
	l.check(os.Mkdir(filepath.Join(l.dir, "target"), 0o700))
	l.check(os.Symlink("..", filepath.Join(l.dir, "target", "out")))
	l.check(os.Symlink("../kept", filepath.Join(l.dir, "target", "link")))
	l.inject("list", alterReply(func(w *httptest.ResponseRecorder) {
		listing := strings.NewReplacer(`"d/a1"`, `"d/../kept"`, `"d/a2"`, `"d//kept"`, `"d/a3"`, `"d/a\u0000"`, `"d/a4"`, `"d/b/../../kept"`).Replace(w.Body.String())
		w.Body.Reset()
		w.Body.WriteString(listing)
	}))
	l.check(l.get("d", "target", true))
	l.wantFiles(map[string]string{"kept": "kept", "target/good": "good"})
	for _, remote := range []string{"d/../kept", "d//kept", "d/a\x00", "d/b/../../kept"} {
		l.wantFailed(remote, failure.Failed)
	}
	l.wantFailed("d/link", failure.Conflict)
	l.wantFailed("d/out/f", failure.Conflict)
}

// Whether two spellings can both arrive depends on the disk, but neither may replace the other.
func TestGetOfNamesThatDifferOnlyInCase(t *testing.T) {
	l := newDownloadFixture(t)
	want := map[string]string{"AB": "1", "Ab": "2", "aB/c": "3", "ab": "4", "z": "5"}
	for name, content := range want {
		l.store("d/"+name, content)
	}
	for _, replace := range []bool{false, true} {
		l.check(l.get("d", ".", replace))
		if _, err := os.Stat(filepath.Join(l.dir, "Z")); err == nil {
			for _, name := range []string{"Ab", "aB/c", "ab"} {
				l.wantFailed("d/"+name, failure.Conflict)
				delete(want, name)
			}
		}
		l.wantFiles(want)
	}
}

func TestAnotherSpellingCollidesOnlyIfTheServerHasIt(t *testing.T) {
	l := newDownloadFixture(t)
	l.store("d/CAFÉ", "upper")
	l.store("d/café", "lower")
	for onDisk, collides := range map[string]bool{"café": false, "cafe\u0301": false, "Café": false, "CAFÉ": true, "CAFE\u0301": true} {
		if err := l.checkSpelling(t.Context(), "d/café", "café", []string{onDisk}); (err != nil) != collides {
			t.Errorf("with %+q on the disk: %v", onDisk, err)
		}
	}
}

func FuzzLocalName(f *testing.F) {
	for _, seed := range []string{"a/b", "..", "/a", "a/../..", `a\b`, "C:x", "NUL", ".", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, relative string) {
		if name, err := LocalName(relative); err == nil && (!filepath.IsLocal(name) || filepath.ToSlash(filepath.Clean(name)) != relative) {
			t.Errorf("%q became %q", relative, name)
		}
	})
}

func TestIsPartialKnowsOnlyOurNames(t *testing.T) {
	stem := Destination{Name: "f"}.partialStem()
	for name, want := range map[string]bool{
		stem + partialSuffix: true, stem + tagSuffix: true, stem + packedSuffix: true,
		stem: false, stem + ".md": false, "video.part": false, ".calternal-notes.part": false,
	} {
		if IsPartial(name) != want {
			t.Errorf("%q: want %t", name, want)
		}
	}
}
