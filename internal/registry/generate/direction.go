package generate

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/format/rawjson"
)

// isReadOnly reports whether a schema is readOnly, in every form that it has.
func isReadOnly(root, schema gjson.Result) bool {
	form := shapeOf(root, schema)
	writable := func(each gjson.Result) bool { return !shapeOf(root, each).keywords["readOnly"].Bool() }
	return form.keywords["readOnly"].Bool() || len(form.alternatives) > 0 && !slices.ContainsFunc(form.alternatives, writable)
}

// marked reports whether a schema of the document, or any part of it, sets a keyword.
func (d *document) marked(schema gjson.Result, keyword string, through ...string) bool {
	return slices.ContainsFunc(d.refs.Expand([]gjson.Result{schema}, through...), func(part gjson.Result) bool { return part.Get(keyword).Bool() })
}

// optionalReadOnly removes readOnly properties from the required lists of text, which is
// schema inlined. One part or alternative may require what another declares.
func (d *document) optionalReadOnly(schema gjson.Result, text string) string {
	if !d.hasReadOnly || !strings.Contains(text, `"required"`) || !strings.Contains(text, `"readOnly":true`) && !strings.Contains(text, `"$ref"`) {
		return text
	}
	parts := d.refs.Expand([]gjson.Result{schema})
	required := map[string]bool{}
	for _, part := range parts {
		for _, name := range part.Get("required").Array() {
			required[name.Str] = true
		}
	}
	var names []string
	for _, part := range parts {
		for name, property := range part.Get("properties").ForEach {
			if required[name.Str] && d.marked(property, "readOnly") {
				names = append(names, name.Str)
			}
		}
	}
	if len(names) == 0 {
		return text
	}
	return removeRequired(gjson.Parse(text), names)
}

func removeRequired(schema gjson.Result, names []string) string {
	if !schema.IsObject() {
		return schema.Raw
	}
	out := rawjson.Members(schema)
	for i, m := range out {
		if !slices.Contains([]string{"required", "allOf", "anyOf", "oneOf"}, m.Name) {
			continue
		}
		var kept []string
		for _, element := range gjson.Parse(m.Value).Array() {
			if element.Type != gjson.String || !slices.Contains(names, element.Str) {
				kept = append(kept, removeRequired(element, names))
			}
		}
		out[i].Value = rawjson.Array(kept...)
		// Without what told them apart, several alternatives may fit one value.
		if m.Name == "oneOf" && !out.Get("anyOf").Exists() && strings.Contains(m.Value, `"readOnly":true`) {
			out[i].Name = "anyOf"
		}
	}
	return out.String()
}

// markSecret adds writeOnly to text, the inlined schema of the field name, if another
// service's document has it there and the field looks like a secret. Frameworks also mark
// ordinary fields writeOnly, such as an ID that a reply gives as a whole object.
func (d *document) markSecret(name string, schema gjson.Result, text string) string {
	if !d.foreign || !d.hasWriteOnly || !d.marked(schema, "writeOnly", "items") {
		return text
	}
	inlined := gjson.Parse(text)
	if !inlined.IsObject() || name != "value" && !suggestsSecret(name) && !describesSecret(inlined) {
		return text
	}
	return rawjson.Members(inlined).With("writeOnly", "true").String()
}

// describesSecret looks at a schema's description and the names of its properties, at any
// depth.
func describesSecret(schema gjson.Result) bool {
	for key, value := range schema.ForEach {
		if key.Str == "description" && suggestsSecret(value.Str) || value.Type == gjson.JSON && (suggestsSecret(key.Str) || describesSecret(value)) {
			return true
		}
	}
	return false
}

func suggestsSecret(text string) bool {
	for word := range strings.SplitSeq(kebab(text), "-") {
		word = singular(strings.TrimRight(word, "0123456789"))
		stem := func(stem string) bool { return strings.Contains(word, stem) }
		if slices.ContainsFunc([]string{"password", "passwd", "passphrase", "passcode", "secret", "token", "credential", "apikey", "privatekey"}, stem) ||
			slices.Contains([]string{
				"key", "pass", "pwd", "pw", "pin", "otp", "totp", "code", "auth", "authorization", "cookie", "jwt", "psk", "dsn", "seed", "salt",
				"signature", "private", "sensitive", "confidential", "cert", "certificate", "pem", "card", "cvc", "cvv", "ssn", "iban", "connection",
			}, word) {
			return true
		}
	}
	return false
}
