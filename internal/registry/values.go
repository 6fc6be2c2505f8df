package registry

import (
	"encoding/json"
	"maps"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/calternal/calternal/internal/failure"
)

// Values is an input built in Go. It maps each field's name to any value that
// marshals as JSON. A nil value is null.
type Values map[string]any

// Compose puts each value in the group where the action has that field.
func (a *Action) Compose(values Values) (in Input, err error) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		at := slices.IndexFunc(a.Fields, func(f Field) bool { return f.Name == name })
		if at < 0 {
			return Input{}, failure.New(failure.Failed, "the action %s has no field %q", a.ID, name).
				WithHint("this command needs a calternal server's registry; leave out --registry")
		}
		// Unlike encoding/json, this refuses bytes that are not UTF-8.
		value, err := jsonv2.Marshal(values[name])
		if err != nil {
			return Input{}, invalid("%s is not UTF-8 text", name)
		}
		if err := in.Set(a.Fields[at], json.RawMessage(value)); err != nil {
			return Input{}, err
		}
	}
	return in, nil
}
