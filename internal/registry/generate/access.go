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

// isCalternal reports whether the operation is a calternal server's.
func (o operation) isCalternal() bool {
	return o.members["x-calternal-policy"].Get("credentials").IsArray()
}

// importedPolicy reads x-calternal-policy, and derives what it omits from the HTTP
// method. If the policy contradicts itself or the method, the safer reading wins.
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

// auth chooses the security scheme for the user's token. It takes the first, but
// prefers one that needs no second scheme, and avoids an API key in a query, a cookie
// or the Authorization header.
func (d *document) auth(op operation) *registry.Auth {
	if op.isCalternal() {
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
			penalty := 2 * (len(names) - 1)
			if auth.Scheme == registry.SchemeQuery || auth.Scheme == registry.SchemeCookie || strings.EqualFold(auth.Name, "Authorization") {
				penalty++
			}
			if best == nil || penalty < least {
				best, least = auth, penalty
			}
		}
	}
	if best != nil {
		best.Optional = optional
	}
	return best
}

// scheme returns nil for a security scheme that takes no token or is not declared.
func (d *document) scheme(name string) *registry.Auth {
	declared, _ := d.refs.Resolve("#/components/securitySchemes/" + url.PathEscape(strings.NewReplacer("~", "~0", "/", "~1").Replace(name)))
	_, scheme, _ := d.followMembers(declared)
	switch kind, in := registry.Scheme(strings.ToLower(scheme["scheme"].Str)), registry.Scheme(scheme["in"].Str); scheme["type"].Str {
	case "oauth2", "openIdConnect":
		return &registry.Auth{Scheme: registry.SchemeBearer}
	case "http":
		if kind == registry.SchemeBearer || kind == registry.SchemeBasic {
			return &registry.Auth{Scheme: kind}
		}
		// These hold a token after their name. Digest and the like need a handshake.
		if kind == "token" || kind == "apikey" {
			return &registry.Auth{Scheme: registry.SchemeHeader, Name: "Authorization"}
		}
	case "apiKey":
		if key := scheme["name"].Str; key != "" && (in == registry.SchemeHeader || in == registry.SchemeQuery || in == registry.SchemeCookie) {
			return &registry.Auth{Scheme: in, Name: key}
		}
	}
	return nil
}

// schemes lists the security schemes that a user can choose among.
func (d *document) schemes() (all []registry.SecurityScheme) {
	if !d.foreign {
		return nil
	}
	for _, member := range rawjson.Members(d.root["components"].Get("securitySchemes")) {
		auth := d.scheme(member.Name)
		if auth == nil {
			continue
		}
		_, declared, _ := d.followMembers(gjson.Parse(member.Value))
		scheme := registry.SecurityScheme{ID: member.Name, Auth: *auth, Discovery: cmp.Or(declared["openIdConnectUrl"].Str, declared["oauth2MetadataUrl"].Str)}
		for name, flow := range declared["flows"].ForEach {
			kind := map[string]registry.FlowKind{
				"authorizationCode": registry.FlowCode, "deviceAuthorization": registry.FlowDevice,
				"clientCredentials": registry.FlowClient, "password": registry.FlowPassword,
			}[name.Str]
			if kind != "" {
				scheme.Flows = append(scheme.Flows, registry.Flow{
					Kind: kind, StartURL: cmp.Or(flow.Get("deviceAuthorizationUrl").Str, flow.Get("authorizationUrl").Str),
					TokenURL: flow.Get("tokenUrl").Str, RefreshURL: flow.Get("refreshUrl").Str,
				})
			}
		}
		all = append(all, scheme)
	}
	return all
}

// basePath returns the path of a server entry. Its host is never used.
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
	// If a variable has no default, the user's server address must supply the path.
	if err != nil || strings.Contains(plain, "{") {
		return ""
	}
	return strings.TrimSuffix((&url.URL{Path: path.Clean("/" + plain)}).EscapedPath(), "/")
}
