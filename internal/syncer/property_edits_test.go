package syncer_test

import (
	"bytes"
	"fmt"
	"net/http"
	"path"
	"strings"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

func oneOf[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

// newContent is a version that there has never been, of this size if it fits.
func (w *world) newContent(size int) []byte {
	w.made++
	content := fmt.Appendf(nil, "v%05d\n", w.made)
	content = append(content, bytes.Repeat([]byte{'.'}, max(0, size-len(content)))...)
	w.labels[versionOf(content)] = fmt.Sprint("v", w.made)
	return content
}

func (w *world) newSize() int {
	if w.random.IntN(40) == 0 {
		return 1<<20 + 1 // Too large to travel with others.
	}
	return w.random.IntN(40)
}

// freePath is a path that l lacks, in a folder that it has. Files and folders
// share a few names, so that the sides often choose the same one.
func (w *world) freePath(l layout, notBelow string) string {
	folders := []string{""}
	for _, p := range l.paths() {
		if l[p] == aFolder && strings.Count(p, "/") < 2 && !atOrBelow(p, notBelow) {
			folders = append(folders, p)
		}
	}
	for range 5 {
		if p := path.Join(oneOf(w, folders...), oneOf(w, "a", "a b", "a.md", "b", "c", "crème.md", "d.txt")); l[p] == "" {
			return p
		}
	}
	w.made++
	return fmt.Sprint("n", w.made)
}

// giveUp records that a person replaced or deleted all that is at or below top.
func (w *world) giveUp(l layout, top string) {
	for p, v := range l {
		if atOrBelow(p, top) {
			w.givenUp[v] = true
		}
	}
}

func (w *world) save(s side, p string, content []byte, how saving) {
	v := versionOf(content)
	w.logf("%s: write %s to %q %s", s, w.label(v), p, how)
	s.write(p, content, how)
	w.written[v] = true
	if s == side(w.home) {
		w.stored[v] = true
	}
}

func (w *world) mkdir(s side, p string) {
	w.logf("%s: make the folder %q", s, p)
	s.mkdir(p)
}

func (w *world) move(s side, from, to string) {
	w.logf("%s: move %q to %q", s, from, to)
	s.move(from, to)
}

func (w *world) remove(s side, l layout, p string) {
	w.logf("%s: remove %q", s, p)
	w.giveUp(l, p)
	s.remove(p)
}

// edit makes one random change, as a person or a program would.
func (w *world) edit(s side) {
	l := s.look()
	all := l.visible()
	if len(all) < 3 {
		w.create(s, l)
		return
	}
	p, other := oneOf(w, all...), oneOf(w, all...)
	isFile, apart := l[p] != aFolder, !atOrBelow(p, other) && !atOrBelow(other, p)
	switch n := w.random.IntN(24); {
	case n < 4 && isFile:
		w.giveUp(l, p)
		w.save(s, p, w.newContent(w.newSize()), oneOf(w, inPlace, byRename))
	case n < 7 && isFile:
		w.giveUp(l, p)
		w.save(s, p, w.newContent(len(s.read(p))), keepTime)
	case n == 7 && isFile: // Touched, or copied.
		w.save(s, oneOf(w, p, w.freePath(l, "")), s.read(p), inPlace)
	case n >= 8 && n < 12:
		w.move(s, p, w.freePath(l, p))
	case n == 12 && apart: // One takes the other's place.
		w.remove(s, l, other)
		w.move(s, p, other)
	case n == 13 && apart: // They change places.
		w.move(s, p, "aside")
		w.move(s, other, p)
		w.move(s, "aside", other)
	case n == 14: // It goes into a new folder of its own name.
		w.move(s, p, "aside")
		w.mkdir(s, p)
		w.move(s, "aside", p+"/"+path.Base(p))
	case n == 15 && isFile:
		w.remove(s, l, p)
		w.mkdir(s, p)
		w.save(s, p+"/a.md", w.newContent(0), inPlace)
	case n == 15:
		w.remove(s, l, p)
		w.save(s, p, w.newContent(0), inPlace)
	case n == 16, n == 17:
		w.remove(s, l, p)
	case (n == 18 || n == 19) && s == side(w.home):
		w.crossTheEdge(l, p)
	default:
		w.create(s, l)
	}
}

// editDisputed saves, here or on the server, some of the very files that a run
// is about to send, replace or delete.
func (w *world) editDisputed(c *computer) {
	s, opposite := side(c), side(w.home)
	if w.random.IntN(3) == 0 {
		s, opposite = opposite, s
	}
	l, other := s.look(), opposite.look()
	for _, p := range l.visible() {
		if l[p] != aFolder && l[p] != other[p] && w.random.IntN(2) == 0 {
			w.giveUp(l, p)
			w.save(s, p, w.newContent(len(s.read(p))), oneOf(w, inPlace, byRename, keepTime))
		}
	}
}

func (w *world) create(s side, l layout) {
	p := w.freePath(l, "")
	switch w.random.IntN(12) {
	case 0:
		w.save(s, p, nil, inPlace)
	case 1:
		w.mkdir(s, p)
	case 2, 3, 4:
		w.mkdir(s, p)
		w.save(s, p+"/a.md", w.newContent(w.newSize()), inPlace)
		w.save(s, p+"/b", w.newContent(w.newSize()), inPlace)
	default:
		w.save(s, p, w.newContent(w.newSize()), inPlace)
	}
}

// crossTheEdge moves an item out of the pair's folder on the server, or into it
// from outside or from the Trash.
func (w *world) crossTheEdge(l layout, p string) {
	trash := w.home.list(filesRoute + "/trash?")
	switch to := w.freePath(l, ""); {
	case len(w.outside) > 0:
		w.logf("server: move %q in, to %q", w.outside[0], to)
		w.home.moveInHome(w.outside[0], inPair(to))
		w.outside = w.outside[1:]
	case len(trash) > 0 && w.random.IntN(2) == 0:
		item := oneOf(w, trash...)
		w.logf("server: restore %q to %q", item.Get("path").Str, to)
		w.home.Do(http.MethodPost, filesRoute+"/items/"+item.Get("id").Str+"/restore", servertest.JSON{"to": inPair(to)},
			"If-Match", item.Get("etag").Str).Want(http.StatusOK)
	default:
		w.logf("server: move %q out", p)
		w.giveUp(l, p)
		w.outside = append(w.outside, outsideFolder+"/"+path.Base(p))
		w.home.moveInHome(inPair(p), w.outside[0])
	}
}
