package target

import (
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

// Schemes lists the ways to sign in that the target's registry offers.
func (r *Resolver) Schemes() ([]registry.SecurityScheme, error) {
	actions, err := r.Registry()
	if err != nil {
		return nil, err
	}
	return actions.Schemes()
}

// Scheme finds a scheme by the document's name for it, or reads one such as header:NAME.
func (r *Resolver) Scheme(name string) (registry.SecurityScheme, error) {
	schemes, err := r.Schemes()
	if err != nil {
		return registry.SecurityScheme{}, err
	}
	if at := slices.IndexFunc(schemes, func(s registry.SecurityScheme) bool { return s.ID == name }); at >= 0 {
		return schemes[at], nil
	}
	if auth, ok := registry.ParseAuth(name); ok {
		return registry.SecurityScheme{Auth: auth}, nil
	}
	offered := ""
	if len(schemes) > 0 {
		offered = "the document has " + DescribeSchemes(schemes) + "; or "
	}
	return registry.SecurityScheme{}, failure.New(failure.Usage, "no scheme is named %q", name).
		WithHint("%sgive bearer, basic, header:NAME, query:NAME or cookie:NAME", offered)
}

// DescribeSchemes lists schemes for a message.
func DescribeSchemes(schemes []registry.SecurityScheme) string {
	names := make([]string, len(schemes))
	for i, scheme := range schemes {
		names[i] = scheme.ID + " (" + scheme.Auth.String() + ")"
	}
	return strings.Join(names, ", ")
}

// chooseScheme says where a credential's token goes, given a profile's Scheme. With none,
// each action decides, except that a token such as "Token abc" can only be meant as a
// whole Authorization header, if the document offers that.
func (r *Resolver) chooseScheme(credential *Credential, saved string) error {
	if auth, ok := registry.ParseAuth(saved); ok {
		credential.auth = &auth
		return nil
	}
	if word, _, found := strings.Cut(credential.token, " "); !found || strings.Contains(word, ":") {
		return nil
	}
	schemes, err := r.Schemes()
	for _, scheme := range schemes {
		if scheme.Auth.Scheme == registry.SchemeHeader && strings.EqualFold(scheme.Auth.Name, "Authorization") {
			credential.auth = &scheme.Auth
		}
	}
	return err
}

// Scheme says where the token goes, or is empty when each action decides.
func (c *Credential) Scheme() string {
	if c.auth == nil {
		return ""
	}
	return c.auth.String()
}
