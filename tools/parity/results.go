package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"github.com/tidwall/gjson"
)

// An object is JSON that is about to be sent.
type object = map[string]any

// results are a plan's saved results, by name. They stay in memory.
type results map[string]json.RawMessage

// resolve replaces each {"$result": PATH} and {"$join": [...]} in a value.
func (r results) resolve(value json.RawMessage) (any, error) {
	node := gjson.ParseBytes(value)
	switch {
	case len(value) == 0:
		return nil, nil
	case node.IsArray():
		items := []any{}
		for _, item := range node.Array() {
			resolved, err := r.resolve(json.RawMessage(item.Raw))
			if err != nil {
				return nil, err
			}
			items = append(items, resolved)
		}
		return items, nil
	case !node.IsObject():
		return value, nil
	}
	members, resolved := node.Map(), object{}
	for name, member := range members {
		var err error
		switch {
		case name == "$result" && len(members) == 1:
			return r.find(member.Str)
		case name == "$join" && len(members) == 1:
			return r.join(member)
		}
		if resolved[name], err = r.resolve(json.RawMessage(member.Raw)); err != nil {
			return nil, err
		}
	}
	return resolved, nil
}

func (r results) find(reference string) (json.RawMessage, error) {
	name, rest := reference, "@this"
	if at := strings.IndexAny(reference, ".|"); at >= 0 {
		name, rest = reference[:at], reference[at+1:]
	}
	if r[name] == nil {
		return nil, fmt.Errorf("no earlier case has \"save_as\": %q", name)
	}
	found := gjson.GetBytes(r[name], rest)
	if !found.Exists() {
		return nil, fmt.Errorf("there is no %s in %.1000s", reference, r[name])
	}
	return json.RawMessage(found.Raw), nil
}

func (r results) join(parts gjson.Result) (string, error) {
	resolved, err := r.resolve(json.RawMessage(parts.Raw))
	if err != nil {
		return "", err
	}
	list, err := json.Marshal(resolved)
	var text strings.Builder
	for _, part := range gjson.ParseBytes(list).Array() {
		text.WriteString(part.String())
	}
	return text.String(), err
}

// addModifiers extends gjson's paths. It must run before any is read.
func addModifiers() {
	gjson.AddModifier("lines", func(value, _ string) string {
		lines, _ := json.Marshal(strings.Split(strings.TrimSuffix(gjson.Parse(value).Str, "\n"), "\n"))
		return string(lines)
	})
	for name, change := range map[string]func(string) string{
		"basename": path.Base,
		"base64":   func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) },
		"unbase64": func(text string) string {
			data, _ := base64.StdEncoding.DecodeString(text)
			return string(data)
		},
	} {
		gjson.AddModifier(name, func(value, _ string) string {
			if value == "" {
				return ""
			}
			return string(gjson.AppendJSONString(nil, change(gjson.Parse(value).String())))
		})
	}
}
