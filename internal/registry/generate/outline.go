package generate

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/format/rawjson"
	"github.com/calternal/calternal/internal/registry"
)

// outlineResponse describes another service's result. Nothing is validated against the
// schema, so a flaw in it never skips the operation. Only an outline is kept, because
// GitHub's full schemas would make the registry many times the size of its document.
func (d *document) outlineResponse(op operation, action *registry.Action) {
	action.ResponseEncoding = registry.EncodingEmpty
	if op.method == "HEAD" {
		return
	}
	var successes, defaults []gjson.Result
	redirects := false
	for status, response := range op.members["responses"].ForEach {
		switch status.Str {
		case "default":
			defaults = append(defaults, response)
		case "302", "303", "307":
			redirects = true
		default:
			if strings.HasPrefix(status.Str, "2") {
				successes = append(successes, response)
			}
		}
	}
	if len(successes) == 0 && redirects && op.method == "GET" {
		action.ResponseEncoding, action.OutputSchema = registry.EncodingBase64, json.RawMessage(envelopeSchema(registry.EncodingBase64))
		return
	} else if len(successes) == 0 {
		successes = defaults
	}
	for _, response := range successes {
		response, _ = d.refs.Follow(response) // A broken reference has no content, and is skipped.
		form, err := d.mediaOf(response)
		if err != nil {
			continue
		}
		if action.ResponseEncoding = form.encoding; form.encoding == registry.EncodingJSON {
			action.OutputSchema = json.RawMessage(d.outline(form.schema, true))
		} else {
			action.OutputSchema = json.RawMessage(envelopeSchema(form.encoding))
		}
		return
	}
}

type outlineKey struct {
	ref     string
	members bool
}

// outline returns a schema's type and, if members is set, the types of its properties
// or of its items' properties. It accepts every value that the schema does.
func (d *document) outline(schema gjson.Result, members bool) string {
	keywords := rawjson.Members(schema)
	if ref := keywords.Get("$ref").Str; ref != "" {
		key := outlineKey{ref, members}
		if _, known := d.outlines[key]; !known {
			d.outlines[key] = "{}" // A cycle or a broken reference keeps this value.
			if target, err := d.refs.Resolve(ref); err == nil {
				d.outlines[key] = d.outline(target, members)
			}
		}
		return d.outlines[key]
	}
	var out rawjson.Object
	if types := keywords.Get("type"); validKeyword("type", types) {
		out = allowNull(rawjson.Object{}.With("type", types.Raw), keywords.Get("nullable").Bool())
	}
	if !members {
		return out.String()
	}
	// In a tuple, items describes only the elements after its prefix.
	if items := keywords.Get("items"); items.IsObject() && !keywords.Get("prefixItems").Exists() {
		out.Add("items", d.outline(items, true))
	}
	var properties rawjson.Object
	for _, property := range rawjson.Members(keywords.Get("properties")) {
		properties.Add(property.Name, d.outline(gjson.Parse(property.Value), false))
	}
	for _, part := range keywords.Get("allOf").Array() {
		for _, property := range rawjson.Members(gjson.Get(d.outline(part, true), "properties")) {
			properties.Set(property.Name, property.Value)
		}
	}
	if len(properties) > 0 {
		out.Add("properties", properties.String())
	}
	return out.String()
}
