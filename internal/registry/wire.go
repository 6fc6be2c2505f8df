package registry

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Style is how a parameter's arrays and objects are serialized. The names are
// OpenAPI's.
type Style string

// The styles. A path takes the first three, a header only simple, and a query or
// a form the rest.
const (
	StyleSimple Style = "simple"
	StyleLabel  Style = "label"
	StyleMatrix Style = "matrix"
	StyleForm   Style = "form"
	StyleSpace  Style = "spaceDelimited"
	StylePipe   Style = "pipeDelimited"
	// StyleTab is Swagger's collectionFormat tsv.
	StyleTab  Style = "tabDelimited"
	StyleDeep Style = "deepObject"
)

// Auth says where a request carries the user's token. It comes from the first of an
// operation's security requirements that a single token can meet. A parameter of the
// same name and location is not offered as a field.
type Auth struct {
	Scheme Scheme `json:"scheme"`
	// Name is the header, query parameter or cookie that holds an API key.
	Name string `json:"name,omitempty"`
	// Optional is set when the route may also be called with no token: one of its
	// requirements is {}, or the document says nothing of security, which makes
	// the scheme bearer.
	Optional bool `json:"optional,omitempty"`
}

// Scheme is a way to send a token.
type Scheme string

// The schemes. OAuth 2 and OpenID Connect are bearer; the last three are API keys.
const (
	SchemeBearer Scheme = "bearer"
	// SchemeBasic takes a token of the form USER:PASSWORD.
	SchemeBasic  Scheme = "basic"
	SchemeHeader Scheme = "header"
	SchemeQuery  Scheme = "query"
	SchemeCookie Scheme = "cookie"
)

// FileSchema describes a file of a multipart body. An input holds the file's
// bytes and never its path, so no JSON can make the client read a local file.
const FileSchema = `{"type":"object","properties":{"name":{"type":"string","minLength":1},"type":{"type":"string"},` +
	`"base64":{"type":"string","format":"byte"}},"required":["name","base64"],"additionalProperties":false,` +
	`"examples":[` + FileExample + `]}`

// FileExample fits FileSchema.
const FileExample = `{"name":"example.txt","base64":"aGVsbG8K"}`

// Foreign reports whether the action belongs to another service, whose replies may not
// match its document.
func (a *Action) Foreign() bool { return a.Outside || a.Auth != nil || a.Linked || a.BasePath != "" }

// checkWire refuses a base path, an auth scheme or a style that cannot be sent.
func (a *Action) checkWire() error {
	if a.BasePath != "" && (a.BasePath[0] != '/' || path.Clean(a.BasePath) != a.BasePath || a.BasePath == "/" || strings.ContainsAny(a.BasePath, "?#")) {
		return fmt.Errorf("the base_path %s is not a plain path, such as /api/v3", quote(a.BasePath))
	}
	if a.Auth != nil {
		named := slices.Contains([]Scheme{SchemeHeader, SchemeQuery, SchemeCookie}, a.Auth.Scheme) && a.Auth.Name != ""
		if !named && a.Auth.Scheme != SchemeBearer && a.Auth.Scheme != SchemeBasic {
			return errors.New("auth has an unknown scheme, or an API key with no name")
		}
	}
	for _, field := range a.Fields {
		styles := []Style{"", StyleSimple, StyleLabel, StyleMatrix, StyleForm, StyleSpace, StylePipe, StyleTab, StyleDeep}
		if !slices.Contains(styles, field.Style) {
			return fmt.Errorf("the field %s has an unknown style", quote(field.Name))
		}
	}
	return nil
}
