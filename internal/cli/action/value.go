package action

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

// scalarType is the type of one occurrence of the field's flag.
func scalarType(field registry.Field) registry.Type {
	if field.Type == registry.TypeArray {
		return field.Items
	}
	return field.Type
}

// literalValue turns a flag's occurrences, or an argument, into JSON.
func literalValue(field registry.Field, texts []string) (json.RawMessage, error) {
	name := "--" + field.Flag
	if field.Group == registry.GroupPath {
		name = argumentName(field)
	}
	// A body that is a list, or a list of objects, may also be given in one piece.
	inOnePiece := field.Type == registry.TypeArray && (field.Whole || field.Items == registry.TypeObject)
	if whole := []byte(texts[0]); inOnePiece && len(texts) == 1 && isArray(whole) {
		return whole, nil
	}
	values := make([][]byte, len(texts))
	for i, text := range texts {
		var err error
		if values[i], err = encode(name, scalarType(field), text); err != nil {
			return nil, err
		}
	}
	if field.Type != registry.TypeArray {
		return values[0], nil
	}
	return json.RawMessage("[" + string(bytes.Join(values, []byte(","))) + "]"), nil
}

func isArray(text []byte) bool { return json.Valid(text) && gjson.ParseBytes(text).IsArray() }

// encode turns text into JSON of the given kind. A string is never interpreted,
// and a number never passes through a machine type. Failures do not repeat the
// text, which may be a secret.
func encode(name string, kind registry.Type, text string) (json.RawMessage, error) {
	if kind == registry.TypeString {
		quoted, err := jsontext.AppendQuote(nil, text)
		if err != nil {
			return nil, invalid("%s is not valid UTF-8", name).WithHint("check the encoding of the terminal or script")
		}
		return quoted, nil
	}
	switch trimmed := strings.TrimSpace(text); kind {
	case registry.TypeInteger:
		if number, ok := decimal(trimmed); ok && !strings.ContainsAny(number, ".eE") {
			return json.RawMessage(number), nil
		}
		return nil, invalid("%s must be a whole number", name).WithHint("write plain digits, such as 1000")
	case registry.TypeNumber:
		if number, ok := decimal(trimmed); ok {
			return json.RawMessage(number), nil
		}
		return nil, invalid("%s must be a number", name).WithHint("write plain digits with a decimal point, such as 0.5")
	case registry.TypeBoolean:
		if trimmed == "true" || trimmed == "false" {
			return json.RawMessage(trimmed), nil
		}
		return nil, invalid("%s must be true or false", name)
	default:
		if err := registry.CheckJSON([]byte(text)); err != nil {
			// A field that takes several types, such as an ID or a name, takes plain words.
			if kind == registry.TypeJSON && strings.IndexAny(trimmed, `{["'`) != 0 {
				return encode(name, registry.TypeString, text)
			}
			return nil, invalid("%s is not valid JSON: %w", name, err).
				WithHint(`JSON needs double quotes, as in '{"key":"value"}'; --field-file reads it from a file`)
		}
		return json.RawMessage(trimmed), nil
	}
}

// decimal drops the plus sign and leading zeros that JSON forbids, and reports
// whether a JSON number is left.
func decimal(text string) (string, bool) {
	sign := ""
	digits, negative := strings.CutPrefix(text, "-")
	if negative {
		sign = "-"
	} else {
		digits = strings.TrimPrefix(digits, "+")
	}
	isDigit := func(at int) bool { return at < len(digits) && '0' <= digits[at] && digits[at] <= '9' }
	for isDigit(1) && digits[0] == '0' {
		digits = digits[1:]
	}
	return sign + digits, isDigit(0) && json.Valid([]byte(digits))
}

func invalid(format string, args ...any) *failure.Error {
	return failure.New(failure.InvalidInput, format, args...)
}

func usage(format string, args ...any) *failure.Error {
	return failure.New(failure.Usage, format, args...)
}
