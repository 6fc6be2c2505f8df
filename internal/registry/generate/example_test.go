package generate

import (
	"testing"

	"github.com/calternal/calternal/internal/registry"
)

func TestExampleIncludesTheFieldsOfTheBodysExample(t *testing.T) {
	action := registry.Action{RequestEncoding: registry.EncodingJSON, BodyRequired: true, InputSchema: []byte(`{"type":"object","properties":{"body":{"type":"object",
		"examples":[{"kind":"file","path":"a"}],"required":["kind"],
		"properties":{"kind":{"enum":["file"]},"path":{"type":"string","examples":["a"]},"url":{"type":"string","examples":["b"]}}}}}`)}
	for _, name := range []string{"kind", "path", "url"} {
		action.Fields = append(action.Fields, registry.Field{Group: registry.GroupBody, Name: name, Type: registry.TypeString, Required: name == "kind"})
	}
	if err := addExample(&action, sampler{}); err != nil || string(action.Example.Body) != `{"kind":"file","path":"a"}` {
		t.Errorf("got %s, %v", action.Example.Body, err)
	}
}
