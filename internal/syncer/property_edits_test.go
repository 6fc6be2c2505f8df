package syncer_test

import (
	"bytes"
	"fmt"
	"net/http"
	"path"
	"strings"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

func oneOf[T any](sim *simulation, choices ...T) T { return choices[sim.random.IntN(len(choices))] }

// newContent returns content that no earlier call returned, of this size if possible.
func (sim *simulation) newContent(size int) []byte {
	sim.made++
	content := fmt.Appendf(nil, "v%05d\n", sim.made)
	content = append(content, bytes.Repeat([]byte{'.'}, max(0, size-len(content)))...)
	sim.labels[versionOf(content)] = fmt.Sprint("v", sim.made)
	return content
}

func (sim *simulation) newSize() int {
	if sim.random.IntN(40) == 0 {
		return 1<<20 + 1 // This is too large for a pack.
	}
	return sim.random.IntN(40)
}

// freePath is a path that l lacks, in a folder that it has. Files and folders
// share a few names, so that the sides often choose the same one.
func (sim *simulation) freePath(l layout, notBelow string) string {
	folders := []string{""}
	for _, p := range l.paths() {
		if l[p] == aFolder && strings.Count(p, "/") < 2 && !atOrBelow(p, notBelow) {
			folders = append(folders, p)
		}
	}
	for range 5 {
		if p := path.Join(oneOf(sim, folders...), oneOf(sim, "a", "a b", "a.md", "b", "c", "crème.md", "d.txt")); l[p] == "" {
			return p
		}
	}
	sim.made++
	return fmt.Sprint("n", sim.made)
}

// discard records that a person replaced or deleted all that is at or below top.
func (sim *simulation) discard(l layout, top string) {
	for p, v := range l {
		if atOrBelow(p, top) {
			sim.discarded[v] = true
		}
	}
}

func (sim *simulation) save(s side, p string, content []byte, how saveMethod) {
	v := versionOf(content)
	sim.logf("%s: write %s to %q %s", s, sim.label(v), p, how)
	s.write(p, content, how)
	sim.written[v] = true
	if s == side(sim.home) {
		sim.stored[v] = true
	}
}

func (sim *simulation) mkdir(s side, p string) {
	sim.logf("%s: make the folder %q", s, p)
	s.mkdir(p)
}

func (sim *simulation) move(s side, from, to string) {
	sim.logf("%s: move %q to %q", s, from, to)
	s.move(from, to)
}

func (sim *simulation) remove(s side, l layout, p string) {
	sim.logf("%s: remove %q", s, p)
	sim.discard(l, p)
	s.remove(p)
}

// edit makes one random change, as a person or a program would.
func (sim *simulation) edit(s side) {
	l := s.list()
	all := l.visible()
	if len(all) < 3 {
		sim.create(s, l)
		return
	}
	p, other := oneOf(sim, all...), oneOf(sim, all...)
	isFile, apart := l[p] != aFolder, !atOrBelow(p, other) && !atOrBelow(other, p)
	switch n := sim.random.IntN(24); {
	case n < 4 && isFile:
		sim.discard(l, p)
		sim.save(s, p, sim.newContent(sim.newSize()), oneOf(sim, inPlace, byRename))
	case n < 7 && isFile:
		sim.discard(l, p)
		sim.save(s, p, sim.newContent(len(s.read(p))), keepTime)
	case n == 7 && isFile: // Touched, or copied.
		sim.save(s, oneOf(sim, p, sim.freePath(l, "")), s.read(p), inPlace)
	case n >= 8 && n < 12:
		sim.move(s, p, sim.freePath(l, p))
	case n == 12 && apart: // One takes the other's place.
		sim.remove(s, l, other)
		sim.move(s, p, other)
	case n == 13 && apart: // They change places.
		sim.move(s, p, "aside")
		sim.move(s, other, p)
		sim.move(s, "aside", other)
	case n == 14: // It goes into a new folder of its own name.
		sim.move(s, p, "aside")
		sim.mkdir(s, p)
		sim.move(s, "aside", p+"/"+path.Base(p))
	case n == 15 && isFile:
		sim.remove(s, l, p)
		sim.mkdir(s, p)
		sim.save(s, p+"/a.md", sim.newContent(0), inPlace)
	case n == 15:
		sim.remove(s, l, p)
		sim.save(s, p, sim.newContent(0), inPlace)
	case n == 16, n == 17:
		sim.remove(s, l, p)
	case (n == 18 || n == 19) && s == side(sim.home):
		sim.moveInOrOut(l, p)
	default:
		sim.create(s, l)
	}
}

// editPending saves, here or on the server, some of the very files that a run
// is about to send, replace or delete.
func (sim *simulation) editPending(c *computer) {
	s, opposite := side(c), side(sim.home)
	if sim.random.IntN(3) == 0 {
		s, opposite = opposite, s
	}
	l, other := s.list(), opposite.list()
	for _, p := range l.visible() {
		if l[p] != aFolder && l[p] != other[p] && sim.random.IntN(2) == 0 {
			sim.discard(l, p)
			sim.save(s, p, sim.newContent(len(s.read(p))), oneOf(sim, inPlace, byRename, keepTime))
		}
	}
}

func (sim *simulation) create(s side, l layout) {
	p := sim.freePath(l, "")
	switch sim.random.IntN(12) {
	case 0:
		sim.save(s, p, nil, inPlace)
	case 1:
		sim.mkdir(s, p)
	case 2, 3, 4:
		sim.mkdir(s, p)
		sim.save(s, p+"/a.md", sim.newContent(sim.newSize()), inPlace)
		sim.save(s, p+"/b", sim.newContent(sim.newSize()), inPlace)
	default:
		sim.save(s, p, sim.newContent(sim.newSize()), inPlace)
	}
}

// moveInOrOut moves an item out of the pair's folder on the server, or into it
// from outside or from the Trash.
func (sim *simulation) moveInOrOut(l layout, p string) {
	trash := sim.home.pages(filesRoute + "/trash?")
	switch to := sim.freePath(l, ""); {
	case len(sim.outside) > 0:
		sim.logf("server: move %q in, to %q", sim.outside[0], to)
		sim.home.moveInHome(sim.outside[0], inPair(to))
		sim.outside = sim.outside[1:]
	case len(trash) > 0 && sim.random.IntN(2) == 0:
		item := oneOf(sim, trash...)
		sim.logf("server: restore %q to %q", item.Get("path").Str, to)
		sim.home.Do(http.MethodPost, filesRoute+"/items/"+item.Get("id").Str+"/restore", servertest.JSON{"to": inPair(to)},
			"If-Match", item.Get("etag").Str).Want(http.StatusOK)
	default:
		sim.logf("server: move %q out", p)
		sim.discard(l, p)
		sim.outside = append(sim.outside, outsideFolder+"/"+path.Base(p))
		sim.home.moveInHome(inPair(p), sim.outside[0])
	}
}
