package jsonref

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

const document = `{"a/b":{"c d":[1,2]},"$defs":{
	"Self":{"$ref":"#/$defs/Self"},
	"Alias":{"$ref":"#/a~1b/c%20d/1"},
	"Tree":{"title":"tree","items":{"title":"item"},"oneOf":[{"title":"leaf"},{"title":"branch","$ref":"#/$defs/Tree"}]}}}`

func TestFollow(t *testing.T) {
	refs := New(gjson.Parse(document))
	for ref, want := range map[string]string{
		"#/$defs/Alias":    "2",
		"#/$defs/Self":     "leads back to itself",
		"#/$defs/*":        "leads nowhere",
		"#/a~1b/c d/0/":    "leads nowhere",
		"other.json#/a~1b": "is not within the document",
	} {
		got, err := refs.Follow(gjson.Parse(`{"$ref":"` + ref + `"}`))
		if err == nil && got.Raw != want || err != nil && !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%s gave %s, %v; want %s", ref, got.Raw, err, want)
		}
	}
}

func TestExpandFollowsACycleOnce(t *testing.T) {
	var titles []string
	for _, schema := range New(gjson.Parse(document)).Expand([]gjson.Result{gjson.Parse(`{"title":"top","$ref":"#/$defs/Tree"}`)}, "items") {
		titles = append(titles, schema.Get("title").Str)
	}
	if want := []string{"top", "tree", "item", "leaf", "branch"}; !slices.Equal(titles, want) {
		t.Errorf("got %q, want %q", titles, want)
	}
}
