package occurrences

import "testing"

func TestCursorsOfAnotherProjectionExpire(t *testing.T) {
	v := view{selection: selection{Projection: projection, Collections: 1}, collections: []string{"tasks"}}
	if !v.stillValid() {
		t.Error("a current cursor is refused")
	}
	for _, other := range []int{projection - 1, projection + 1} {
		if v.Projection = other; v.stillValid() {
			t.Errorf("a cursor of projection %d is followed", other)
		}
	}
}
