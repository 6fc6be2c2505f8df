package dialect

import (
	"fmt"
	"strings"
	"testing"
)

// swaggerCase is a document, and the value expected at one path of its conversion.
type swaggerCase struct{ name, document, at, want string }

func swaggerCases() []swaggerCase {
	const op = "paths./a.post"
	post := func(operation string) string { return "paths: {/a: {post: {" + operation + "}}}\n" }
	list := func(in, format string) string {
		return fmt.Sprintf("{name: %s, in: %s, type: array, collectionFormat: %[1]s},", format, in)
	}
	return []swaggerCase{
		{"the base path stays and the host goes", "host: example.com\nschemes: [https]\nbasePath: //v1/\nx-a: 1.10", "@this",
			`{"openapi":"3.0.3","x-a":1.10,"servers":[{"url":"/v1"}]}`},
		{"extensions", "paths: {x-a: {get: 1}, /a: {x-b: 2, get: {x-calternal-policy: {}, responses: {x-c: {schema: {}}}}}}", "paths",
			`{"x-a":{"get":1},"/a":{"x-b":2,"get":{"x-calternal-policy":{},"responses":{"x-c":{"schema":{}}}}}}`},
		{"no security is kept", post("security: [], schemes: [http]"), op, `{"security":[]}`},
		{"a parameter", post("parameters: [{name: n, in: query, type: integer, maximum: 9007199254740993, x-nullable: true}]"), op + ".parameters",
			`[{"name":"n","in":"query","x-nullable":true,"schema":{"type":"integer","maximum":9007199254740993,"nullable":true}}]`},
		{"collection formats", post("parameters: [{in: query, type: array}," + list("query", "multi") + list("query", "ssv") +
			list("query", "pipes") + list("query", "tsv") + list("header", "csv") + "]"), op + ".parameters.#.[style,explode]",
			`[["form",false],["form",true],["spaceDelimited",false],["pipeDelimited",false],["tabDelimited",false],["simple",false]]`},
		{"shared parameters", "parameters: {a/b c: {name: q, in: query, type: string}}\n" +
			"paths: {/a: {parameters: [{$ref: '#/parameters/a~1b%20c'}, {name: q, in: header, type: string}], post: {parameters: [{name: q, in: query, type: integer}]}}}",
			op + ".parameters.#.[in,schema.type]", `[["query","integer"],["header","string"]]`},
		{"references that lead nowhere", "parameters: {l: {$ref: '#/parameters/l'}}\n" + post("parameters: [{$ref: '#/parameters/l'}, {$ref: other.yaml}]"),
			op + ".parameters", `[{"$ref":"#/parameters/l"},{"$ref":"other.yaml"}]`},
		{"a body", "consumes: [application/xml]\n" + post("consumes: [], parameters: [{name: b, in: body, required: true, schema: {$ref: '#/definitions/B'}}]"), op,
			`{"requestBody":{"required":true,"content":{"application/json":{"schema":{"$ref":"#/components/schemas/B"}}}}}`},
		{"a body replaces the path's", "consumes: [text/plain]\npaths: {/a: {parameters: [{name: a, in: body}], post: {parameters: [{name: b, in: body, schema: {type: string}}]}}}", op,
			`{"requestBody":{"content":{"text/plain":{"schema":{"type":"string"}}}}}`},
		{"two bodies", post("parameters: [{name: a, in: body}, {name: b, in: body}]"), op + ".[requestBody,parameters.#.in]", `[["body","body"]]`},
		{"a form", post("parameters: [{name: a, in: formData, type: array, items: {type: string}}]"), op + ".requestBody",
			`{"required":false,"content":{"application/x-www-form-urlencoded":{"schema":{"type":"object","properties":{"a":{"type":"array","items":{"type":"string"}}}},"encoding":{"a":{"style":"form","explode":false}}}}}`},
		{"a file", "consumes: [application/json]\n" + post("parameters: [{name: f, in: formData, type: file, required: true, description: d}]"), op + ".requestBody",
			`{"required":true,"content":{"multipart/form-data":{"schema":{"type":"object","properties":{"f":{"type":"string","format":"binary","description":"d"}},"required":["f"]}}}}`},
		{"a shared response", "responses: {R: {headers: {Link: {type: string}}, schema: {type: string}, examples: {text/csv: a}}}\n" +
			post("produces: [text/csv, text/csv], responses: {200: {$ref: '#/responses/R'}, 204: {description: d}}"), op + ".responses",
			`{"200":{"headers":{"Link":{"schema":{"type":"string"}}},"content":{"text/csv":{"schema":{"type":"string"},"example":"a"}}},"204":{"description":"d"}}`},
		{"a download", post("responses: {200: {schema: {type: file}}}"), op + ".responses.200.content.@keys", `["application/octet-stream"]`},
		{"schemas", "definitions: {A: {discriminator: k, example: {$ref: '#/definitions/A', type: file}, properties: {x-nullable: {$ref: '#/definitions/A', x-nullable: true}}}}", "components.schemas.A",
			`{"discriminator":{"propertyName":"k"},"example":{"$ref":"#/definitions/A","type":"file"},"properties":{"x-nullable":{"allOf":[{"$ref":"#/components/schemas/A"}],"nullable":true}}}`},
		{"a schema inside a response", "responses: {R: {schema: {items: {$ref: '#/responses/R/schema'}}}}\ndefinitions: {Shared1: {$ref: '#/responses/R/schema'}}", "components.schemas",
			`{"Shared1":{"$ref":"#/components/schemas/Shared1_"},"Shared1_":{"items":{"$ref":"#/components/schemas/Shared1_"}}}`},
		{"security schemes", "securityDefinitions: {b: {type: basic}, k: {type: apiKey, in: query, name: k}, o: {type: oauth2, flow: application, tokenUrl: /t}}", "components.securitySchemes",
			`{"b":{"type":"http","scheme":"basic"},"k":{"type":"apiKey","in":"query","name":"k"},"o":{"type":"oauth2","flows":{"clientCredentials":{"tokenUrl":"/t"}}}}`},
	}
}

func TestSwagger(t *testing.T) {
	for _, c := range swaggerCases() {
		t.Run(c.name, func(t *testing.T) {
			if got := read(t, "swagger: 2.0\n"+c.document).Get(c.at).Raw; got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestSharedPartsExpandWithinALimit(t *testing.T) {
	var document strings.Builder
	fmt.Fprintf(&document, "swagger: '2.0'\nresponses: {R: {description: %s}}\npaths:\n", strings.Repeat("a", 100<<10))
	for i := range 1000 {
		fmt.Fprintf(&document, "  /%d: {get: {responses: {200: {$ref: '#/responses/R'}}}}\n", i)
	}
	if _, err := Read([]byte(document.String())); err == nil || !strings.Contains(err.Error(), "expand to more than 17 MiB") {
		t.Errorf("got %v", err)
	}
}
