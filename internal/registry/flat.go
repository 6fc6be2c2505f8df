package registry

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/rawjson"
)

// Flat is an action as an agent calls it, with one object of camelCase arguments in
// place of the groups. It is shared and must not be modified.
type Flat struct {
	*Action
	// Arguments holds the field that each argument fills.
	Arguments map[string]Field
	// Schema describes the object of arguments.
	Schema json.RawMessage
}

// groupArguments is what messages call the one group of a Flat.
const groupArguments Group = "arguments"

// ErrMissingArgument is the cause of a failure that lists absent arguments.
var ErrMissingArgument = errors.New("missing")

// Flats returns the actions that have a Gateway, by its name. The map is shared.
func (r *Registry) Flats() (map[string]*Flat, error) { return r.flats() }

// Flat returns the action with this gateway name, or nil if there is none. Unlike
// Flats, it decodes only that action.
func (r *Registry) Flat(name string) (*Flat, error) {
	gateways, err := r.gateways()
	if gateways[name] == nil {
		return nil, err
	}
	return gateways[name]()
}

// Flat returns an action that has a Gateway as an agent calls it.
func (a *Action) Flat() (*Flat, error) {
	if a.Gateway == nil {
		return nil, damaged(fmt.Errorf("%s has no gateway", a.ID))
	}
	arguments, err := a.arguments()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a.ID, err)
	}
	flat := &Flat{Action: a, Arguments: arguments}
	flat.Schema = flat.schema()
	return flat, nil
}

// findGateways maps each gateway name to a function that decodes its action once.
func (r *Registry) findGateways() (map[string]func() (*Flat, error), error) {
	gateways := map[string]func() (*Flat, error){}
	for name, span := range r.offsets() {
		entry, err := r.entry(name, span)
		if err != nil {
			return nil, err
		}
		if gateway := gjson.GetBytes(entry, "gateway.name"); gateway.Exists() {
			gateways[gateway.Str] = sync.OnceValues(func() (*Flat, error) {
				action, err := r.Action(name)
				if err != nil {
					return nil, err
				}
				return action.Flat()
			})
		}
	}
	return gateways, nil
}

func (r *Registry) readFlats() (map[string]*Flat, error) {
	gateways, err := r.gateways()
	flats := map[string]*Flat{}
	for name, decode := range gateways {
		if flats[name], err = decode(); err != nil {
			return nil, err
		}
	}
	return flats, err
}

// flatten returns the flat actions by gateway name. It refuses a Gateway that
// could not be called or confirmed.
func flatten(actions []Action) (map[string]*Flat, error) {
	byName, byID := map[string]*Flat{}, map[string]*Flat{}
	for i := range actions {
		action := &actions[i]
		if action.Gateway == nil {
			continue
		}
		if other := byName[action.Gateway.Name]; other != nil {
			return nil, fmt.Errorf("%s and %s both have the gateway name %s", other.ID, action.ID, action.Gateway.Name)
		}
		flat, err := action.Flat()
		if err != nil {
			return nil, err
		}
		byName[action.Gateway.Name], byID[action.ID] = flat, flat
	}
	for id, flat := range byID {
		if name := flat.Gateway.Confirm; name != "" && (byID[name] == nil || byID[name].Mutates || byID[name].Gateway.Resource == "") {
			return nil, fmt.Errorf("%s: gateway.confirm is %s, which is not the ID of a flat read with a resource", id, name)
		}
	}
	return byName, nil
}

func (a *Action) arguments() (map[string]Field, error) {
	names := map[string]string{}
	for name, address := range a.Gateway.Arguments {
		names[address] = name
	}
	resource := a.Gateway.Resource
	if resource != "" && a.Gateway.Arguments[resource] == "" && names["path.id"] == "" &&
		!slices.ContainsFunc(a.Fields, func(f Field) bool { return camelCase(f.Name) == resource }) {
		names["path.id"] = resource
	}
	arguments := map[string]Field{}
	for _, field := range a.Fields {
		name := cmp.Or(names[field.Address()], camelCase(field.Name))
		if other, taken := arguments[name]; taken {
			return nil, fmt.Errorf("%s and %s are both the argument %s: rename one in gateway.arguments", other.Address(), field.Address(), name)
		}
		arguments[name] = field
		delete(names, field.Address())
	}
	if len(names) > 0 {
		return nil, fmt.Errorf("gateway.resource or gateway.arguments needs the fields %q, which the route lacks", slices.Sorted(maps.Keys(names)))
	}
	return arguments, nil
}

func camelCase(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '_' || r == '-' })
	for i, word := range words {
		if words[i] = strings.ToUpper(word[:1]) + word[1:]; i == 0 {
			words[i] = strings.ToLower(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}

func (f *Flat) schema() json.RawMessage {
	var properties rawjson.Object
	var required []string
	groups := gjson.GetBytes(f.InputSchema, "properties")
	for _, name := range slices.Sorted(maps.Keys(f.Arguments)) {
		field := f.Arguments[name]
		schema := groups.Get(string(field.Group))
		if !field.Whole {
			schema = schema.Get("properties." + gjson.Escape(field.Name))
		}
		properties.Add(name, cmp.Or(schema.Raw, "{}"))
		if field.Required {
			required = append(required, name)
		}
	}
	return fmt.Appendf(nil, `{"type":"object","properties":%s,"required":%s,"additionalProperties":false}`, properties, rawjson.Strings(required))
}

// Input validates a call's arguments, against the action's own limit on size, and
// puts each in its group. It fails with a failure.InvalidInput.
func (f *Flat) Input(arguments json.RawMessage) (in Input, err error) {
	if limit := f.Gateway.ArgumentLimit(); len(arguments) > limit {
		return in, invalid("the arguments take %d bytes, and the limit is %d", len(arguments), limit).WithHint("send less in one call")
	}
	if err := CheckJSON(arguments); err != nil {
		return in, invalid("the arguments are not valid JSON: %w", err)
	}
	given := gjson.ParseBytes(arguments)
	if !given.IsObject() {
		return in, invalid("the arguments must be an object, not %s", kind(given))
	}
	v := f.validator()
	properties, at := gjson.GetBytes(f.Schema, "properties"), location{group: groupArguments}
	for name, value := range given.ForEach {
		field, known := f.Arguments[name.Str]
		if !known {
			return in, v.unknownField(at, name.Str, keys(properties))
		}
		if err := v.check(properties.Get(gjson.Escape(name.Str)), value, v.member(at, name.Str)); err != nil {
			return in, err
		}
		if err := in.Set(field, json.RawMessage(value.Raw)); err != nil {
			return in, err
		}
	}
	var missing []string
	for name, field := range f.Arguments {
		if field.Required && !given.Get(gjson.Escape(name)).Exists() {
			missing = append(missing, name)
		}
	}
	if slices.Sort(missing); len(missing) > 0 {
		return in, failure.New(failure.InvalidInput, "%w %s", ErrMissingArgument, joinWords(missing, "and"))
	}
	return in, f.validate(in)
}
