package mindmap

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func TestOutlinesAsPeopleWriteThem(t *testing.T) {
	const want = "- Trip\n  - Pack\n    - Boots\n  - Book\n- Home\n"
	for _, outline := range []string{
		want,
		"Trip\n\tPack\n\t\tBoots\n\tBook\nHome",
		"\ufeff* Trip\r\n\r\n    * Pack \r\n\t\t+ Boots\r\n    • Book\r\n* Home\r\n",
		"  Trip\r     Pack\r       Boots\r    Book\r  Home",
	} {
		var m Mindmap
		if err := m.replace(outline); err != nil || m.outline() != want {
			t.Errorf("%q gives %q, %v", outline, m.outline(), err)
		}
	}
}

// parents also checks that the depths describe a tree.
func parents(t *testing.T, m Mindmap) map[string]string {
	t.Helper()
	found, path := map[string]string{}, []string{""}
	for _, node := range m.Nodes {
		if node.Depth < 0 || node.Depth >= len(path) {
			t.Fatalf("%v has no parent in %v", node, m.Nodes)
		}
		found[node.ID], path = path[node.Depth], append(path[:node.Depth+1], node.ID)
	}
	return found
}

func TestAMoveChangesOneParent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var m Mindmap
	for i := range 20 {
		m.Nodes = append(m.Nodes, Node{ID: strconv.Itoa(i), Text: "n"})
	}
	for range 2000 {
		want := parents(t, m)
		id, to := strconv.Itoa(random.IntN(20)), Place{Position: new(random.IntN(4))}
		if random.IntN(5) > 0 {
			to.ParentID = strconv.Itoa(random.IntN(20))
		}
		above := to.ParentID
		for above != "" && above != id {
			above = want[above]
		}
		moved := Mindmap{slices.Clone(m.Nodes)}
		if _, err := moved.move(id, to); (err != nil) != (above == id) {
			t.Fatalf("moving %s to %v in %v: %v", id, to, m.Nodes, err)
		} else if err != nil {
			continue
		}
		m, want[id] = moved, to.ParentID
		var siblings []string
		got := parents(t, m)
		for _, node := range m.Nodes {
			if got[node.ID] != want[node.ID] || len(got) != len(want) {
				t.Fatalf("the parents are %v, want %v", got, want)
			}
			if got[node.ID] == to.ParentID {
				siblings = append(siblings, node.ID)
			}
		}
		if siblings[min(*to.Position, len(siblings)-1)] != id {
			t.Fatalf("%s is not at %d in %v", id, *to.Position, siblings)
		}
	}
}

func FuzzOutline(f *testing.F) {
	f.Add("- a\n\t- - b\n  -\n\n c\r\n- a")
	f.Fuzz(func(t *testing.T, outline string) {
		var m Mindmap
		if m.replace(outline) != nil {
			return
		}
		parents(t, m)
		before := m.Nodes
		if err := m.replace(m.outline()); err != nil || !slices.Equal(m.Nodes, before) {
			t.Fatalf("%v came back as %v, %v", before, m.Nodes, err)
		}
	})
}
