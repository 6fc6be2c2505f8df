// Package jsonref follows the $ref references within one JSON document: an
// OpenAPI document, or one of an action's schemas. It never reads a file or the
// network, and a cycle of references never makes it loop.
package jsonref

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// Resolver resolves references to a value and its descendants. It caches what it
// has scanned, so it is not safe for concurrent use.
type Resolver struct {
	Value gjson.Result
	// children holds Value's members or elements, once a reference has needed them.
	children map[string]*Resolver
}

// OutsideError is a reference to another file or address.
type OutsideError string

func (e OutsideError) Error() string {
	return fmt.Sprintf("the reference %q is not within the document", string(e))
}

// New returns a resolver for the document root.
func New(root gjson.Result) *Resolver { return &Resolver{Value: root} }

// Resolve returns the target of a reference such as #/$defs/Note.
func (r *Resolver) Resolve(ref string) (gjson.Result, error) {
	pointer, err := url.PathUnescape(strings.TrimPrefix(ref, "#"))
	if err != nil || !strings.HasPrefix(ref, "#/") {
		return gjson.Result{}, OutsideError(ref)
	}
	for token := range jsontext.Pointer(pointer).Tokens() {
		if r = r.child(token); r == nil {
			return gjson.Result{}, fmt.Errorf("the reference %q leads nowhere", ref)
		}
	}
	return r.Value, nil
}

func (r *Resolver) child(name string) *Resolver {
	if r.children == nil && r.Value.Type == gjson.JSON {
		r.children = map[string]*Resolver{}
		for key, value := range r.Value.ForEach {
			if r.Value.IsArray() {
				key.Str = strconv.Itoa(len(r.children))
			}
			r.children[key.Str] = New(value)
		}
	}
	return r.children[name]
}

// Follow replaces a reference object by its target, repeatedly, and returns any
// other value as it is. With an error, it returns the reference that failed.
func (r *Resolver) Follow(value gjson.Result) (gjson.Result, error) {
	for seen := map[string]bool{}; ; {
		ref := value.Get("$ref").Str
		if ref == "" {
			return value, nil
		}
		if seen[ref] {
			return value, fmt.Errorf("the reference %q leads back to itself", ref)
		}
		seen[ref] = true
		target, err := r.Resolve(ref)
		if err != nil {
			return value, err
		}
		value = target
	}
}

// Expand returns the schemas, followed by every schema that they reach through
// $ref, allOf, anyOf, oneOf and the extra keywords. Each reference is followed
// once. A broken one gives the zero Result, which constrains nothing.
func (r *Resolver) Expand(schemas []gjson.Result, extra ...string) []gjson.Result {
	all, seen := slices.Clone(schemas), map[string]bool{}
	for i := 0; i < len(all); i++ {
		for key, value := range all[i].ForEach {
			switch keyword := key.Str; {
			case keyword == "$ref" && !seen[value.Str]:
				seen[value.Str] = true
				target, _ := r.Resolve(value.Str)
				all = append(all, target)
			case keyword == "allOf", keyword == "anyOf", keyword == "oneOf", slices.Contains(extra, keyword):
				all = append(all, value.Array()...)
			}
		}
	}
	return all
}
