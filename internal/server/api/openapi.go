package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/calternal/calternal/internal/registry"
)

// OpenAPI describes the routes of areas with their declared policies and events.
// A route with no declaration is an error.
func OpenAPI(areas []Area, policies map[string]registry.Policy, events json.RawMessage) ([]byte, error) {
	described := huma.NewAPI(config(), &capture{})
	document := described.OpenAPI()
	document.Info = &huma.Info{Title: "calternal", Version: "1", License: &huma.License{Name: "MIT", Identifier: "MIT"}}
	document.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		string(registry.CredentialBearer):     {Type: "http", Scheme: "bearer"},
		string(registry.CredentialAutomation): {Type: "http", Scheme: "bearer"},
		string(registry.CredentialAgent):      {Type: "http", Scheme: "bearer"},
		string(registry.CredentialCookie):     {Type: "apiKey", In: "cookie", Name: SessionCookie},
	}
	document.Extensions = map[string]any{"x-calternal-events": events}
	document.OnAddOperation = append(document.OnAddOperation, allowSlash)
	for _, area := range areas {
		if area.Help != "" {
			document.Tags = append(document.Tags, &huma.Tag{Name: area.Name, Description: area.Help})
		}
		for _, route := range area.Routes {
			policy, declared := policies[route.ID]
			if !declared {
				return nil, fmt.Errorf("operation %s has no declaration: add it to contracts/action-policy.json", route.ID)
			}
			route.register(described, route.documented(area.Name, policy, document.Components.Schemas))
		}
	}
	compact, err := json.Marshal(document)
	if err != nil {
		return nil, err
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, append(compact, '\n'), "", "  ")
	return indented.Bytes(), err
}

func (r Route) documented(area string, policy registry.Policy, schemas huma.Registry) huma.Operation {
	operation := r.operation()
	operation.Responses = map[string]*huma.Response{}
	content := func(body reflect.Type) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{"application/json": {Schema: schemas.Schema(body, true, r.ID+"Response")}}
	}
	if r.success != nil {
		operation.Responses[strconv.Itoa(cmp.Or(r.Status, http.StatusOK))] = &huma.Response{Content: content(r.success)}
	}
	if r.failure != nil {
		operation.Responses["default"] = &huma.Response{Description: "Error", Content: content(r.failure)}
	}
	operation.Tags = []string{area}
	operation.Extensions = map[string]any{"x-calternal-verb": r.Verb, "x-calternal-policy": policy}
	if r.Columns != nil {
		operation.Extensions["x-calternal-columns"] = r.Columns
	}
	operation.Security = []map[string][]string{}
	for _, credential := range policy.Credentials {
		operation.Security = append(operation.Security, map[string][]string{string(credential): {}})
	}
	return operation
}

// allowSlash marks the parameter that holds the path of a file or a Tag, which may contain slashes.
func allowSlash(_ *huma.OpenAPI, operation *huma.Operation) {
	for _, parameter := range operation.Parameters {
		if parameter.In == "path" && parameter.Name == "path" {
			parameter.Extensions = map[string]any{"x-calternal-allow-slash": true}
		}
	}
}
