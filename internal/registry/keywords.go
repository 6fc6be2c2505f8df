package registry

import (
	"encoding/json"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"
)

// checkKeyword checks a value against one keyword of its schema. Checking one keyword
// at a time gives specific and repeatable error messages.
//
// Bounds are checked here because the library rounds them to float64, and formats
// because it ignores them. The keywords that need a full schema engine go to the
// library, which is set up only when one of them occurs.
func (v validator) checkKeyword(keyword string, rule gjson.Result, rules map[string]gjson.Result, value gjson.Result, at location) error {
	switch keyword {
	case "$ref":
		target, err := v.root.Resolve(rule.Str)
		if err != nil {
			return damaged(fmt.Errorf("%s refers to the missing schema %s", v.action.ID, quote(rule.Str)))
		}
		return v.check(target, value, at.child(""))
	case "allOf":
		for _, part := range rule.Array() {
			if err := v.check(part, value, at); err != nil {
				return err
			}
		}
	case "format":
		return checkFormat(rule.Str, value, at)
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		return checkNumber(keyword, rule, value, at)
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		return checkCount(keyword, rule.Int(), value, at)
	case "const":
		if !equal(rule, value) {
			return invalid("%s must be %s", at, rule.Raw)
		}
	case "pattern":
		return v.checkWithLibrary(&jsonschema.Schema{Pattern: rule.Str}, value, at, "must match "+rule.Str)
	case "uniqueItems":
		return v.checkWithLibrary(&jsonschema.Schema{UniqueItems: rule.Bool()}, value, at, "cannot hold the same item twice")
	case "anyOf", "oneOf":
		return v.checkAlternatives(keyword, rules, value, at)
	case "not", "if", "contains", "prefixItems", "patternProperties", "propertyNames",
		"dependentRequired", "dependentSchemas", "unevaluatedItems", "unevaluatedProperties":
		return v.checkSchemaWithLibrary(rules, value, at, "does not fit its schema")
	}
	return nil
}

// checkAlternatives checks anyOf or oneOf. If exactly one alternative has the value's
// type, as for a nullable object, the error comes from that alternative. If none has,
// the error lists the allowed types.
func (v validator) checkAlternatives(keyword string, rules map[string]gjson.Result, value gjson.Result, at location) error {
	var candidates []gjson.Result
	var allowed []string
	for _, alternative := range rules[keyword].Array() {
		types := stringsOf(alternative.Get("type"))
		if allowed = append(allowed, types...); checkType(types, value, at) == nil {
			candidates = append(candidates, alternative)
		}
	}
	if len(candidates) == 0 && allowed != nil {
		return checkType(allowed, value, at)
	}
	if len(candidates) == 1 {
		return v.check(candidates[0], value, at)
	}
	if keyword == "oneOf" {
		return v.checkSchemaWithLibrary(rules, value, at, "must fit exactly one of its forms")
	}
	return v.checkSchemaWithLibrary(rules, value, at, "must fit one of its forms")
}

// checkSchemaWithLibrary checks a whole schema, for keywords that depend on each
// other.
func (v validator) checkSchemaWithLibrary(rules map[string]gjson.Result, value gjson.Result, at location, message string) error {
	members := map[string]json.RawMessage{}
	for keyword, rule := range rules {
		members[keyword] = json.RawMessage(rule.Raw)
	}
	if defs := v.root.Value.Get("$defs"); defs.Exists() {
		members["$defs"] = json.RawMessage(defs.Raw)
	}
	var schema jsonschema.Schema
	text, err := json.Marshal(members)
	if err == nil {
		err = json.Unmarshal(text, &schema)
	}
	if err != nil {
		return damaged(fmt.Errorf("the schema of %s: %w", at, err))
	}
	return v.checkWithLibrary(&schema, value, at, message)
}

// checkWithLibrary replaces the library's error, which would reveal the value, with
// message.
func (v validator) checkWithLibrary(schema *jsonschema.Schema, value gjson.Result, at location, message string) error {
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return damaged(fmt.Errorf("the schema of %s: %w", at, err))
	}
	if resolved.Validate(libraryValue(value)) != nil {
		return invalid("%s %s", at, message).WithHint("%s", v.action.explainHint())
	}
	return nil
}

// libraryValue converts a value for the library, which would treat a json.Number as a
// string. Integers of up to 64 bits stay exact.
func libraryValue(value gjson.Result) any {
	switch {
	case value.IsObject():
		members := map[string]any{}
		for name, member := range value.ForEach {
			members[name.Str] = libraryValue(member)
		}
		return members
	case value.IsArray():
		elements := []any{}
		for _, element := range value.Array() {
			elements = append(elements, libraryValue(element))
		}
		return elements
	case value.Type == gjson.Number:
		if signed, err := strconv.ParseInt(value.Raw, 10, 64); err == nil {
			return signed
		}
		if unsigned, err := strconv.ParseUint(value.Raw, 10, 64); err == nil {
			return unsigned
		}
	}
	return value.Value()
}

func equal(a, b gjson.Result) bool {
	switch {
	case a.Type != b.Type:
		return false
	case a.Type == gjson.Number && a.Raw != b.Raw:
		x, y := exactValue(a), exactValue(b)
		return x != nil && y != nil && x.Cmp(y) == 0
	case a.Type == gjson.JSON:
		return jsonschema.Equal(libraryValue(a), libraryValue(b))
	}
	return a.Str == b.Str
}

// exactValue returns a number without rounding, or nil for one such as 1e999999 that
// would take too long to compute.
func exactValue(number gjson.Result) *big.Rat {
	const maxDigits = 1000
	if len(number.Raw) > maxDigits {
		return nil
	}
	if e := strings.IndexAny(number.Raw, "eE"); e >= 0 {
		if exponent, err := strconv.Atoi(number.Raw[e+1:]); err != nil || exponent > maxDigits || exponent < -maxDigits {
			return nil
		}
	}
	value, _ := new(big.Rat).SetString(number.Raw)
	return value
}

func checkNumber(keyword string, rule, value gjson.Result, at location) error {
	if value.Type != gjson.Number {
		return nil
	}
	bound, number := exactValue(rule), exactValue(value)
	if bound == nil {
		return nil
	}
	if number == nil {
		return invalid("%s is out of range", at)
	}
	var relation string
	switch order := number.Cmp(bound); {
	case keyword == "minimum" && order < 0:
		relation = "at least"
	case keyword == "maximum" && order > 0:
		relation = "at most"
	case keyword == "exclusiveMinimum" && order <= 0:
		relation = "more than"
	case keyword == "exclusiveMaximum" && order >= 0:
		relation = "less than"
	case keyword == "multipleOf" && bound.Sign() > 0 && !number.Quo(number, bound).IsInt():
		relation = "a multiple of"
	default:
		return nil
	}
	return invalid("%s must be %s %s", at, relation, rule.Raw)
}

func checkCount(keyword string, bound int64, value gjson.Result, at location) error {
	var count int
	var unit string
	switch side := keyword[len("min"):]; {
	case side == "Length" && value.Type == gjson.String:
		count, unit = utf8.RuneCountInString(value.Str), "character"
	case side == "Items" && value.IsArray():
		count, unit = len(value.Array()), "item"
	case side == "Properties" && value.IsObject():
		count, unit = len(keys(value)), "field"
	default:
		return nil
	}
	if bound != 1 {
		unit += "s"
	}
	switch least := strings.HasPrefix(keyword, "min"); {
	case least && bound == 1 && count == 0:
		return invalid("%s cannot be empty", at)
	case least && int64(count) < bound:
		return invalid("%s must have at least %d %s", at, bound, unit)
	case !least && int64(count) > bound:
		return invalid("%s must have at most %d %s", at, bound, unit)
	}
	return nil
}
