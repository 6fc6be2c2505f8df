package registry

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzWellFormed(f *testing.F) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for _, text := range []string{
		"", " 1 ", "1 2", "01", "1e999", `{"a":1,"a":2}`, `{"a":1,}`, "\"\xff\"", "\"\n\"", `"\ud800"`, `"\ud800\u"`, "\ufeff{}", nested(10000), nested(10001),
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if got := WellFormed(data); got != json.Valid(data) {
			t.Errorf("WellFormed(%.80q) = %v", data, got)
		}
	})
}
