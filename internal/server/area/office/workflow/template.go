package workflow

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server/fault"
)

// maxDepth bounds the passes that reading a template makes over it.
const maxDepth = 32

// Template is a step's input, in which {"$result": "KEY.PATH"} stands for a value
// in an earlier step's result. Everything else keeps its bytes.
type Template map[string]json.RawMessage

// lookup gives the JSON at a path of members and indexes in the result of the step key.
type lookup func(key string, path []string) (string, *fault.Error)

// references returns the keys of the steps that t refers to.
func (t Template) references() (keys []string, refusal *fault.Error) {
	_, refusal = t.fill(func(key string, _ []string) (string, *fault.Error) {
		keys = append(keys, key)
		return "null", nil
	})
	return keys, refusal
}

// fill returns t with its references replaced. What a reference brings is data,
// and is not searched for more.
func (t Template) fill(find lookup) (json.RawMessage, *fault.Error) {
	f := filler{find: find, out: []byte("{")}
	for i, name := range slices.Sorted(maps.Keys(t)) {
		if i > 0 {
			f.out = append(f.out, ',')
		}
		f.out = append(gjson.AppendJSONString(f.out, name), ':')
		f.value(gjson.ParseBytes(t[name]), 1)
	}
	return append(f.out, '}'), f.refusal
}

type filler struct {
	find    lookup
	out     []byte
	refusal *fault.Error
}

func (f *filler) value(node gjson.Result, depth int) {
	switch {
	case f.refusal != nil:
	case depth > maxDepth:
		f.refusal = fault.Invalidf("its input is nested more than %d deep", maxDepth)
	case node.Type != gjson.JSON:
		f.add(node.Raw)
	case node.IsObject() && node.Get("$result").Exists():
		f.reference(node)
	default:
		brackets, comma := "[]", ""
		if node.IsObject() {
			brackets = "{}"
		}
		f.add(brackets[:1])
		for name, member := range node.ForEach {
			if f.add(comma); brackets == "{}" {
				f.add(name.Raw + ":")
			}
			f.value(member, depth+1)
			comma = ","
		}
		f.add(brackets[1:])
	}
}

func (f *filler) reference(node gjson.Result) {
	target := node.Get("$result")
	if target.Type != gjson.String || len(node.Map()) > 1 {
		f.refusal = fault.Invalidf(`a reference must be exactly {"$result": "KEY.PATH"}`)
		return
	}
	path := strings.Split(target.Str, ".")
	var found string
	found, f.refusal = f.find(path[0], path[1:])
	f.add(found)
}

func (f *filler) add(text string) {
	if f.refusal == nil && len(f.out)+len(text) > registry.MaxInput {
		f.refusal = fault.New(fault.TooLarge, "too_large", "its input passes the limit of %d KiB", registry.MaxInput>>10)
	}
	if f.refusal == nil {
		f.out = append(f.out, text...)
	}
}
