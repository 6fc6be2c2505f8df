// Package config keeps profiles and their secrets.
//
// The configuration file never holds a secret, only a reference to one. A
// secret is filed under its server's URL, so editing a profile's server cannot
// send it elsewhere. Reading creates nothing. Every write happens under a file
// lock and replaces a file atomically, readable by its owner alone.
package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/suggest"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/registry"
)

// Config is the content of the configuration file.
type Config struct {
	Version int `json:"version"`
	// Current names the profile that applies when nothing else chooses a target.
	Current string `json:"current,omitempty"`
	// Profiles is a list because viper lower-cases keys and splits them on dots.
	Profiles []Profile `json:"profiles"`
}

// Profile is a saved server or data folder. Its paths are absolute.
type Profile struct {
	Name string `json:"name"`
	// Server is a canonical URL. Exactly one of Server and Local is set.
	Server string `json:"server,omitempty"`
	Local  string `json:"local,omitempty"`
	// Registry is the file of this target's actions, in place of the embedded one.
	Registry string `json:"registry,omitempty"`
	// Document is the file or URL that Registry was imported from, and Overrides the file
	// that was named for that import.
	Document  string `json:"document,omitempty"`
	Overrides string `json:"overrides,omitempty"`
	// Scheme is where the token goes, as registry.ParseAuth reads it. When it is empty,
	// each action decides.
	Scheme string `json:"scheme,omitempty"`
	// RenewedBy names the OAuth flow, or is "command", when Token refers to a Grant.
	RenewedBy string `json:"renewed_by,omitempty"`

	AllowHTTP  bool   `json:"allow_http,omitempty"`
	CAFile     string `json:"ca_file,omitempty"`
	ClientCert string `json:"client_cert,omitempty"`
	ClientKey  string `json:"client_key,omitempty"`
	// HeaderFiles hold extra headers, and are read on each use.
	HeaderFiles []string `json:"header_files,omitempty"`
	// Headers refers to extra headers that were given by value. A name does not
	// tell which of them are secret, so all are kept as secrets.
	Headers Ref `json:"headers,omitzero"`
	Token   Ref `json:"token,omitzero"`
}

// Find returns the profile of that name, or nil.
func (c *Config) Find(name string) *Profile {
	i := slices.IndexFunc(c.Profiles, func(p Profile) bool { return p.Name == name })
	if i < 0 {
		return nil
	}
	return &c.Profiles[i]
}

// Profile is Find for a name that the user gave: an unknown one is a failure
// with a suggestion.
func (c *Config) Profile(name string) (*Profile, error) {
	if profile := c.Find(name); profile != nil {
		return profile, nil
	}
	unknown := failure.New(failure.Usage, "no profile is named %q", name)
	if near := suggest.Closest(name, c.Names()); near != "" {
		return nil, unknown.WithHint("did you mean %q?", near)
	}
	return nil, unknown.WithHint("'calternal profile list' shows the saved ones")
}

// Names lists the profiles' names.
func (c *Config) Names() []string {
	names := make([]string, len(c.Profiles))
	for i, profile := range c.Profiles {
		names[i] = profile.Name
	}
	return names
}

// ForServer returns the profile for a canonical URL, or nil. Several profiles may
// be several accounts, so only preferred or the current one breaks a tie.
func (c *Config) ForServer(server, preferred string) (*Profile, error) {
	for _, name := range []string{preferred, c.Current} {
		if profile := c.Find(name); profile != nil && profile.Server == server {
			return profile, nil
		}
	}
	var names []string
	for _, profile := range c.Profiles {
		if profile.Server == server {
			names = append(names, profile.Name)
		}
	}
	switch len(names) {
	case 0:
		return nil, nil
	case 1:
		return c.Find(names[0]), nil
	}
	return nil, failure.New(failure.Usage, "several profiles are for %s: %s", server, strings.Join(names, ", ")).
		WithHint("choose one with --profile NAME")
}

// FreeName returns base, numbered if a profile already has that name.
func (c *Config) FreeName(base string) string {
	name := base
	for n := 2; c.Find(name) != nil; n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}

// Remove drops a profile. No other becomes current in its place, so that later
// commands cannot reach a Home that nobody chose.
func (c *Config) Remove(name string) {
	c.Profiles = slices.DeleteFunc(c.Profiles, func(p Profile) bool { return p.Name == name })
	if c.Current == name {
		c.Current = ""
	}
}

// CheckName refuses a name that could not be typed as one plain argument.
func CheckName(name string) error {
	unfit := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune("._-:@", r)
	}
	if name == "" || name[0] == '-' || strings.ContainsFunc(name, unfit) {
		return failure.New(failure.Usage, "%q cannot name a profile", name).
			WithHint("use letters, digits and . _ - : @, and do not start with -")
	}
	return nil
}

// neededVersion is the oldest version that can hold the configuration, so that an older
// build refuses the file only when it could not use it.
func (c *Config) neededVersion() int {
	if slices.ContainsFunc(c.Profiles, func(p Profile) bool { return p.Document+p.Overrides+p.Scheme+p.RenewedBy != "" }) {
		return newestVersion
	}
	return firstVersion
}

// check validates every configuration that is read or written.
func (c *Config) check() error {
	seen := make(map[string]bool, len(c.Profiles))
	for i := range c.Profiles {
		profile := &c.Profiles[i]
		if err := CheckName(profile.Name); err != nil {
			return err
		}
		if seen[profile.Name] {
			return fmt.Errorf("two profiles are named %q", profile.Name)
		}
		seen[profile.Name] = true
		if err := profile.check(); err != nil {
			return fmt.Errorf("profile %q: %w", profile.Name, err)
		}
	}
	if c.Current != "" && !seen[c.Current] {
		return fmt.Errorf("the current profile, %q, is not among the profiles", c.Current)
	}
	return nil
}

func (p *Profile) check() error {
	if (p.Server == "") == (p.Local == "") {
		return fmt.Errorf("needs exactly one of %q and %q", "server", "local")
	}
	// A relative path would mean another file in every working directory.
	for _, path := range append([]string{p.Local, p.Registry, p.Overrides, p.CAFile, p.ClientCert, p.ClientKey}, p.HeaderFiles...) {
		if path != "" && !filepath.IsAbs(path) {
			return fmt.Errorf("%q is not an absolute path", path)
		}
	}
	if p.Document != "" && !httpx.IsURL(p.Document) && !filepath.IsAbs(p.Document) {
		return fmt.Errorf("%q is neither a URL nor an absolute path", p.Document)
	}
	if _, ok := registry.ParseAuth(p.Scheme); !ok && p.Scheme != "" {
		return fmt.Errorf("the scheme %q is not bearer, basic, header:NAME, query:NAME or cookie:NAME", p.Scheme)
	}
	for _, ref := range p.Refs() {
		if _, err := ParseBackend(string(ref.Store)); err != nil {
			return err
		}
	}
	return nil
}

// Refs lists the secrets that the profile refers to.
func (p *Profile) Refs() []Ref {
	return slices.DeleteFunc([]Ref{p.Token, p.Headers}, Ref.IsZero)
}
