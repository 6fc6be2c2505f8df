package suggest

import (
	"strings"
	"testing"
)

func TestClosest(t *testing.T) {
	candidates := []string{"get", "set", "list", "retitle", "restore", "update-body", "If-Match", "list-revisions", "id"}
	for word, want := range map[string]string{
		"retitel": "retitle", "lsit": "list", "gte": "get", "LIST": "list", "update_body": "update-body", "ifmatch": "If-Match",
		"update": "update-body", "revisions": "list-revisions", "lis": "list", "bet": "get", "ids": "id",
		"": "", "x": "", "delete": "", "put": "", strings.Repeat("a", 1<<17): "",
	} {
		if got := Closest(word, candidates); got != want {
			t.Errorf("%.20q: got %q, want %q", word, got, want)
		}
	}
}
