package registry

import (
	"bytes"
	"encoding/json"
	"maps"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/rawjson"
	"github.com/calternal/calternal/internal/format/suggest"
)

// MaxInput is the most bytes of JSON that one call's input may take.
const MaxInput = 128 << 10

const shapeHint = `the input has the form {"path": {...}, "query": {...}, "headers": {...}, "body": {...}}; 'calternal action explain' shows an example`

// ParseInput reads one JSON object with the groups. It refuses whatever
// two parsers could read differently: repeated keys and broken Unicode.
func ParseInput(data []byte) (Input, error) {
	if len(data) > MaxInput {
		return Input{}, tooLarge()
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return Input{}, invalid("the input is empty").WithHint("write {} for an input with no fields")
	}
	if err := CheckJSON(data); err != nil {
		return Input{}, invalid("the input is not valid JSON: %w", err).WithHint("%s", syntaxHint(data))
	}
	root := gjson.ParseBytes(data)
	if !root.IsObject() {
		return Input{}, invalid("the input must be an object, not %s", kind(root)).WithHint(shapeHint)
	}
	var in Input
	for key, value := range root.ForEach {
		group := Group(key.Str)
		values := in.parameters(group)
		switch {
		case in.rawGroup(group) != nil:
			*in.rawGroup(group) = json.RawMessage(value.Raw)
		case values == nil:
			return Input{}, unknownGroup(key.Str)
		case value.IsObject():
			*values = map[string]json.RawMessage{}
			for name, member := range value.ForEach {
				(*values)[name.Str] = json.RawMessage(member.Raw)
			}
		case value.Type != gjson.Null:
			return Input{}, invalid("%s must be an object, not %s", group, kind(value)).WithHint(shapeHint)
		}
	}
	return in, nil
}

// Set sets or replaces a field's value. The rest of the body keeps its bytes and its
// order.
func (in *Input) Set(field Field, value json.RawMessage) error {
	if err := CheckJSON(value); err != nil {
		return invalid("%s is not valid JSON: %w", field.label(), err)
	}
	if rawGroup := in.rawGroup(field.Group); rawGroup != nil && field.Whole {
		*rawGroup = value
		return nil
	}
	if values := in.parameters(field.Group); values != nil {
		if *values == nil {
			*values = map[string]json.RawMessage{}
		}
		maps.DeleteFunc(*values, func(name string, _ json.RawMessage) bool { return field.hasName(name) })
		(*values)[field.Name] = value
		return nil
	}
	body := gjson.ParseBytes(in.Body)
	if len(in.Body) > 0 && !body.IsObject() {
		return invalid("cannot set %s: the input's body is %s, not an object", field.label(), kind(body))
	}
	var members []string
	at := -1
	for key, member := range body.ForEach {
		if key.Str == field.Name {
			at = len(members)
		}
		members = append(members, key.Raw+":"+member.Raw)
	}
	if member := rawjson.Quote(field.Name) + ":" + string(value); at >= 0 {
		members[at] = member
	} else {
		members = append(members, member)
	}
	in.Body = json.RawMessage("{" + strings.Join(members, ",") + "}")
	return nil
}

// parameters returns the map that holds the path, query or headers, or nil for any
// other group.
func (in *Input) parameters(group Group) *map[string]json.RawMessage {
	switch group {
	case GroupPath:
		return &in.Path
	case GroupQuery:
		return &in.Query
	case GroupHeaders:
		return &in.Headers
	default:
		return nil
	}
}

// rawGroup returns the field that holds the body or poll_ms, or nil for any other
// group.
func (in *Input) rawGroup(group Group) *json.RawMessage {
	switch group {
	case GroupBody:
		return &in.Body
	case GroupPoll:
		return &in.PollMS
	default:
		return nil
	}
}

// size returns the length of the input as compact JSON.
func (in *Input) size() int {
	total := len("{")
	for _, group := range parameterGroups() {
		if values := *in.parameters(group); len(values) > 0 {
			total += len(group) + len(`"":{,`)
			for name, value := range values {
				total += len(name) + len(value) + len(`"":,`)
			}
		}
	}
	for _, group := range []Group{GroupBody, GroupPoll} {
		if value := *in.rawGroup(group); len(value) > 0 {
			total += len(group) + len(value) + len(`"":,`)
		}
	}
	return total
}

func parameterGroups() []Group { return []Group{GroupPath, GroupQuery, GroupHeaders} }

// syntaxHint recognises the common ways in which JSON gets broken on a command line.
func syntaxHint(data []byte) string {
	text := strings.TrimSpace(string(data))
	switch {
	case quote(text) == `"`+text+`"` && !strings.ContainsAny(text, "{[") && strings.HasSuffix(strings.ToLower(text), ".json"):
		return "to read a file, write --input @" + text
	case strings.HasPrefix(text, "'") || strings.HasPrefix(text, "{") && (strings.Contains(text, `{\"`) || strings.Contains(text, ":") && !strings.Contains(text, `"`)):
		return "JSON needs double quotes, and a shell may have changed them; put it in a file and use --input-file FILE"
	case !strings.HasPrefix(text, "{"):
		return "give a JSON object, @FILE to read a file, or - to read stdin"
	}
	return "correct the JSON at that place; comments and trailing commas are not allowed"
}

func unknownGroup(name string) error {
	err := invalid("the input has an unknown group %s", quote(name))
	if near := suggest.Closest(name, []string{"path", "query", "headers", "body", "poll_ms"}); near != "" {
		return err.WithHint("did you mean %q?", near)
	}
	return err.WithHint(shapeHint)
}

func tooLarge() error {
	return invalid("the input is larger than the limit of %d KiB", MaxInput>>10).WithHint("send less in one call")
}

func invalid(format string, args ...any) *failure.Error {
	return failure.New(failure.InvalidInput, format, args...)
}

// quote escapes and truncates a user's text for a message.
func quote(text string) string {
	const maxRunes = 60
	if runes := []rune(text); len(runes) > maxRunes {
		return strconv.Quote(string(runes[:maxRunes])) + "..."
	}
	return strconv.Quote(text)
}
