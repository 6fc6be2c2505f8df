package transfer

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/failure"
)

func TestGetNeverSplicesWrongly(t *testing.T) {
	old, changed := seededText(1, 1000), seededText(2, 1200)
	ignoreRange := alterRequest(func(r *http.Request) { r.Header.Del("Range") })
	for name, c := range map[string]struct {
		arrange func(*downloadFixture)
		want    string
		ranges  []string
	}{
		"resumed":       {func(*downloadFixture) {}, old, []string{"bytes=400-"}},
		"cut twice":     {func(l *downloadFixture) { l.inject("file", cutAfter(100), cutAfter(50)) }, old, []string{"bytes=400-", "bytes=500-", "bytes=550-"}},
		"range ignored": {func(l *downloadFixture) { l.inject("file", ignoreRange) }, old, []string{"bytes=400-"}},
		"another start": {func(l *downloadFixture) {
			l.inject("file", alterRequest(func(r *http.Request) { r.Header.Set("Range", "bytes=300-") }))
		}, old, []string{"bytes=400-", ""}},
		"another etag": {func(l *downloadFixture) {
			l.inject("file", alterReply(func(w *httptest.ResponseRecorder) { w.Header().Set("ETag", `"9-x"`) }))
		}, old, []string{"bytes=400-", ""}},
		"short range": {func(l *downloadFixture) {
			l.inject("file", alterRequest(func(r *http.Request) { r.Header.Set("Range", "bytes=400-699") }))
		}, old, []string{"bytes=400-", "bytes=700-"}},
		"changed between runs": {func(l *downloadFixture) { l.store("f", changed) }, changed, []string{""}},
		"changed meanwhile, If-Range dropped": {func(l *downloadFixture) {
			l.inject("file", alterRequest(func(r *http.Request) { l.store("f", changed); r.Header.Del("If-Range") }))
		}, changed, []string{"bytes=400-", ""}},
		"damaged on the way": {func(l *downloadFixture) { l.inject("file", flipByte(7)) }, old, []string{"bytes=400-", ""}},
		"damaged on disk": {func(l *downloadFixture) {
			l.write(Destination{Name: "f"}.partialStem()+partialSuffix, changed[:400])
		}, old, []string{"bytes=400-", ""}},
		"whole but not renamed": {func(l *downloadFixture) {
			l.write(Destination{Name: "f"}.partialStem()+partialSuffix, old)
		}, old, []string{"bytes=999-"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newDownloadFixture(t)
			l.store("f", old)
			l.interrupt("f", "f", 400)
			c.arrange(l)
			l.check(l.get("f", "f", false))
			l.wantFiles(map[string]string{"f": c.want})
			l.wantRanges(c.ranges...)
			if l.left != 0 {
				t.Errorf("the progress is off by %d bytes", l.left)
			}
		})
	}
}

func TestGetSurvivesCutsAnywhere(t *testing.T) {
	l, random := newDownloadFixture(t), rand.New(rand.NewPCG(1, 2))
	want := map[string]string{}
	for i, size := range []int{0, 1, 511, 512, 70_000, downPackFile, downPackFile + 1, 3 << 20} {
		name := "d/" + string(rune('a'+i))
		want[name] = seededText(byte(i), size)
		l.store(name, want[name])
	}
	for _, route := range []string{"file", "pack"} {
		l.inject(route, cutAfter(random.IntN(3000)), cutAfter(random.IntN(90_000)), cutAfter(random.IntN(1<<20)))
	}
	l.check(l.get("d", "d", false))
	l.wantFiles(want)
}

func TestGetLeavesTheOldFileOnFailure(t *testing.T) {
	l := newDownloadFixture(t)
	l.store("f", seededText(1, 1000))
	l.write("f", "good")
	if err := l.get("f", "f", false); !failure.Is(err, failure.ConfirmationRequired) {
		t.Errorf("replacing unasked gave %v", err)
	}
	l.inject("file", flipByte(1), flipByte(2), flipByte(3))
	l.check(l.get("f", "f", true))
	l.wantFailed("f", failure.Failed)
	l.inject("file", alterReply(func(w *httptest.ResponseRecorder) { w.Header().Del("Repr-Digest") }))
	l.check(l.get("f", "f", true))
	l.wantFailed("f", failure.Failed)
	l.wantFiles(map[string]string{"f": "good"})
}

func TestGetKeepsAFileThatAppearsOrChanges(t *testing.T) {
	for _, route := range []string{"file", "pack"} {
		for _, existed := range []bool{false, true} {
			l := newDownloadFixture(t)
			l.store("d/f", "remote")
			if existed {
				l.write("f", "old")
			}
			l.inject(route, alterRequest(func(*http.Request) { l.write("f", "just saved") }))
			remote, local := "d", "."
			if route == "file" {
				remote, local = "d/f", "f"
			}
			l.check(l.get(remote, local, true))
			l.wantFailed("d/f", failure.Conflict)
			if got, _ := os.ReadFile(filepath.Join(l.dir, "f")); string(got) != "just saved" {
				t.Errorf("the file holds %q", got)
			}
			l.check(l.get(remote, local, true))
			l.wantFiles(map[string]string{"f": "remote"})
		}
	}
}

func TestGetKeepsLongNamesApart(t *testing.T) {
	l, stem := newDownloadFixture(t), strings.Repeat("n", 249)
	want := map[string]string{stem + "a": seededText(1, 1000), stem + "b": seededText(2, 1000)}
	for name, content := range want {
		l.store(name, content)
		l.interrupt(name, name, 400)
	}
	for name := range want {
		l.check(l.get(name, name, false))
	}
	l.wantRanges("bytes=400-", "bytes=400-")
	l.wantFiles(want)
}

func TestGetRefusesAPartialFileThatIsNotItsToUse(t *testing.T) {
	l := newDownloadFixture(t)
	l.store("f", "content")
	to, err := openDestination(filepath.Join(l.dir, "f"), nil)
	l.check(err)
	defer to.Root.Close()
	held, err := openPartial(to)
	l.check(err)
	l.check(l.get("f", "f", false))
	l.wantFailed("f", failure.Conflict)
	l.check(held.Close())

	l.write(to.partialStem()+tagSuffix, `{"version":2}`)
	l.check(l.get("f", "f", false))
	l.wantFailed("f", failure.Failed)
}

func TestCatResumesAndFailsLoudly(t *testing.T) {
	l, content := newDownloadFixture(t), seededText(1, 1000)
	l.store("f", content)
	cat := func(faults ...getFault) (string, error) {
		var out strings.Builder
		l.inject("file", faults...)
		err := l.Cat(t.Context(), &out, Remote{Path: "f"})
		return out.String(), err
	}
	got, err := cat(cutAfter(400), cutAfter(100), alterRequest(func(r *http.Request) { r.Header.Del("Range") }))
	if err != nil || got != content {
		t.Errorf("got %d bytes and %v", len(got), err)
	}
	l.wantRanges("", "bytes=400-", "bytes=500-")
	if _, err := cat(flipByte(5)); !errors.Is(err, errDamaged) {
		t.Errorf("damage gave %v", err)
	}
	got, err = cat(cutAfter(400), alterRequest(func(*http.Request) { l.store("f", seededText(2, 1000)) }))
	if !failure.Is(err, failure.Conflict) || got != content[:400] {
		t.Errorf("a change gave %d bytes and %v", len(got), err)
	}
}

func TestSyncFoldersGoesOnPastOneThatHasGone(t *testing.T) {
	l := newDownloadFixture(t)
	root, err := os.OpenRoot(l.dir)
	l.check(err)
	defer root.Close()
	for _, copies := range []int{1, 20} {
		l.check(SyncFolders(root, slices.Repeat([]string{"gone/inner", "."}, copies)...))
	}
}
