package generate

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/format/rawjson"
	"github.com/calternal/calternal/internal/registry"
)

// addEvents attaches the declared events to the actions that produce them. Their
// schemas are taken from the change log's, so they cannot promise a field that it
// lacks.
func addEvents(actions []registry.Action, declarations []byte) error {
	declared, err := readOperations[[]registry.EventDeclaration](EventsFile, declarations)
	if err != nil {
		return err
	}
	byID := map[string]*registry.Action{}
	for i := range actions {
		byID[actions[i].ID] = &actions[i]
	}
	if len(declared) > 0 && byID[registry.ListChanges] == nil {
		return fmt.Errorf("%s: events need the operation %s", EventsFile, registry.ListChanges)
	}
	problems := unknownOperations(EventsFile, declared, byID)
	named := map[string]bool{}
	for i := range actions {
		producer := &actions[i]
		for _, declaration := range declared[producer.ID] {
			event, err := describeEvent(declaration, byID[registry.ListChanges])
			switch {
			case !producer.Mutates:
				err = errors.New("the operation changes nothing, so it produces no event")
			case named[event.Name]:
				err = errors.New("another event has this name")
			}
			if err != nil {
				problems = append(problems, fmt.Errorf("%s: %s: %q: %w", EventsFile, producer.ID, event.Name, err))
			}
			named[event.Name], producer.Events = true, append(producer.Events, event)
		}
	}
	return errors.Join(problems...)
}

func describeEvent(d registry.EventDeclaration, log *registry.Action) (registry.Event, error) {
	event := registry.Event{EventDeclaration: d}
	if slices.Contains([]string{d.Name, d.Description, d.Kind}, "") || len(d.Payload) == 0 {
		return event, errors.New("declare name, description, kind, type and payload")
	}
	change := gjson.GetBytes(log.OutputSchema, "properties.items.items.properties")
	arguments := rawjson.Object{}.
		With(registry.FilterFolder, gjson.GetBytes(log.InputSchema, "properties.query.properties.folder").Raw).
		With(registry.FilterID, `{"type":"string","description":"Only changes of the item with this ID"}`)
	var types []string
	for _, value := range change.Get("type.enum").Array() {
		types = append(types, value.Str)
	}
	input, filterErr := pick("filter", d.Filter, arguments)
	payload, payloadErr := pick("payload field", d.Payload, rawjson.Members(change))
	event.InputSchema = json.RawMessage(`{"type":"object","properties":` + input.String() + `,"additionalProperties":false}`)
	event.PayloadSchema = json.RawMessage(`{"type":"object","properties":` + payload.String() + `}`)
	return event, errors.Join(checkOneOf("type", []string{d.Type}, types...), filterErr, payloadErr)
}

// pick returns the named members of an object, which must have them all.
func pick(what string, names []string, from rawjson.Object) (picked rawjson.Object, err error) {
	var known []string
	for _, m := range from {
		if known = append(known, m.Name); slices.Contains(names, m.Name) {
			picked = append(picked, m)
		}
	}
	return picked, checkOneOf(what, names, known...)
}
