package registry

// Style is how a parameter's arrays and objects are spelt, by OpenAPI's names.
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

// Auth is where a request carries the user's one token. It stands for the first
// of an operation's security requirements that one token can meet; a parameter
// of the same name and place is not a field.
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
