package generate

import (
	"cmp"
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/format/rawjson"
	"github.com/calternal/calternal/internal/registry"
)

// native reports whether the operation is a calternal server's.
func (o operation) native() bool {
	return o.members["x-calternal-policy"].Get("credentials").IsArray()
}

// importedPolicy honours x-calternal-policy. Where that is silent the method
// decides, and where it contradicts itself or the method, the safer reading wins.
func importedPolicy(op operation) (registry.Policy, error) {
	policy := registry.Policy{
		Scopes: []registry.Scope{}, Credentials: []registry.Credential{},
		Surfaces: []registry.Surface{registry.SurfaceAPI, registry.SurfaceCLI, registry.SurfaceMCP, registry.SurfaceWebMCP},
	}
	declared := op.members["x-calternal-policy"]
	if declared.Exists() && jsonv2.Unmarshal([]byte(declared.Raw), &policy) != nil {
		return policy, errors.New("x-calternal-policy has a value of the wrong type")
	}
	fetches := op.method == "GET" || op.method == "HEAD"
	if !declared.Get("mutates").IsBool() {
		policy.Mutates = !fetches && policy.Authority != registry.AuthorityRead
	}
	switch policy.Authority {
	case "", registry.AuthorityRead, registry.AuthorityAdmin:
	case registry.AuthorityCredential:
		policy.Surfaces = slices.DeleteFunc(policy.Surfaces, func(s registry.Surface) bool {
			return s == registry.SurfaceMCP || s == registry.SurfaceWebMCP
		})
	default:
		policy.Authority, policy.Mutates = registry.AuthorityWrite, true
	}
	policy.Mutates = policy.Mutates || slices.Contains([]string{"PUT", "PATCH", "DELETE"}, op.method)
	if policy.Authority = cmp.Or(policy.Authority, registry.AuthorityRead); policy.Mutates && policy.Authority == registry.AuthorityRead {
		policy.Authority = registry.AuthorityWrite
	}
	if cmp.Or(policy.Replay, registry.ReplaySafeRead) == registry.ReplaySafeRead && !policy.Mutates && (fetches || op.method == "OPTIONS") {
		policy.Replay = registry.ReplaySafeRead
	} else {
		policy.Replay = registry.ReplayNever
	}
	return policy, policy.Check(op.method)
}

// auth is the first scheme that one token can meet, unless that has a drawback
// and a later one has none.
func (d *document) auth(op operation) *registry.Auth {
	if op.native() {
		return nil
	}
	requirements := firstOf(op.members["security"], d.root["security"])
	if !requirements.Exists() {
		return &registry.Auth{Scheme: registry.SchemeBearer, Optional: true}
	}
	var best *registry.Auth
	least, optional := 0, false
	for _, requirement := range requirements.Array() {
		names := rawjson.Members(requirement)
		optional = optional || len(names) == 0
		for _, name := range names {
			auth := d.scheme(name.Name)
			if auth == nil {
				continue
			}
			// Any further scheme of the requirement is left to --header.
			drawbacks := 2 * (len(names) - 1)
			if auth.Scheme == registry.SchemeQuery || auth.Scheme == registry.SchemeCookie || strings.EqualFold(auth.Name, "Authorization") {
				drawbacks++
			}
			if best == nil || drawbacks < least {
				best, least = auth, drawbacks
			}
		}
	}
	if best != nil {
		best.Optional = optional
	}
	return best
}

// scheme is nil for one that takes no token, or that the document lacks.
func (d *document) scheme(name string) *registry.Auth {
	declared, _ := d.refs.Resolve("#/components/securitySchemes/" + url.PathEscape(strings.NewReplacer("~", "~0", "/", "~1").Replace(name)))
	_, scheme, _ := d.open(declared)
	switch kind, in := registry.Scheme(strings.ToLower(scheme["scheme"].Str)), registry.Scheme(scheme["in"].Str); scheme["type"].Str {
	case "oauth2", "openIdConnect":
		return &registry.Auth{Scheme: registry.SchemeBearer}
	case "http":
		if kind == registry.SchemeBearer || kind == registry.SchemeBasic {
			return &registry.Auth{Scheme: kind}
		}
	case "apiKey":
		if key := scheme["name"].Str; key != "" && (in == registry.SchemeHeader || in == registry.SchemeQuery || in == registry.SchemeCookie) {
			return &registry.Auth{Scheme: in, Name: key}
		}
	}
	return nil
}

// basePath is all that is ever taken from a server entry.
func basePath(server gjson.Result) string {
	address := server.Get("url").Str
	for name, variable := range server.Get("variables").ForEach {
		address = strings.ReplaceAll(address, "{"+name.Str+"}", variable.Get("default").String())
	}
	if end := strings.IndexAny(address, "?#"); end >= 0 {
		address = address[:end]
	}
	if scheme, rest, found := strings.Cut(address, "//"); found && !strings.Contains(scheme, "/") {
		_, address, _ = strings.Cut(rest, "/")
	}
	plain, err := url.PathUnescape(address)
	// With a variable left open, the user's own address has to give the path.
	if err != nil || strings.Contains(plain, "{") {
		return ""
	}
	return strings.TrimSuffix((&url.URL{Path: path.Clean("/" + plain)}).EscapedPath(), "/")
}
