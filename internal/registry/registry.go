// Package registry is the catalogue of a server's actions, and the one
// validation of their input. It knows neither the command line nor HTTP.
//
// Opening a registry reads its index, and finding an action decodes that entry
// alone. A file that was reformatted gives the same answers, more slowly; one
// that is damaged gives an error, never another action's entry. A Registry is
// safe for concurrent use.
package registry

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"sync"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/contracts"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/suggest"
)

// Registry is an opened actions.json.
type Registry struct {
	sections
	sha256 func() string
	flats  struct {
		once   sync.Once
		byName map[string]*Flat
		err    error
	}
	// found holds each *Flat that was asked for alone, by its gateway name.
	found sync.Map
}

// Area is a group of actions, and the command that holds their verbs.
type Area struct {
	Name string `json:"name"`
	Help string `json:"help"`
	// Count is how many of its actions the command line offers.
	Count int `json:"count"`
}

// Embedded opens the registry of this build's own server.
func Embedded() (*Registry, error) { return Parse(contracts.Actions) }

// Parse opens a registry. It keeps data, and copies none of it.
func Parse(data string) (*Registry, error) {
	parts, intact := split(data)
	if !intact {
		text, err := ReadContract("the registry", strings.NewReader(data))
		if err != nil {
			return nil, err
		}
		rebuilt, err := rebuild(text)
		if err != nil {
			return nil, damaged(err)
		}
		parts, _ = split(string(rebuilt))
	}
	return &Registry{sections: parts, sha256: sync.OnceValue(func() string { return hash(data) })}, nil
}

func hash(data string) string {
	sum := sha256.Sum256([]byte(data))
	return hex.EncodeToString(sum[:])
}

// SHA256 is the hash of the file as it was given, in hexadecimal.
func (r *Registry) SHA256() string { return r.sha256() }

// Areas lists, by name, the areas in which the command line offers an action.
func (r *Registry) Areas() []Area {
	var areas []Area
	for _, area := range gjson.Get(r.index, "areas.#(count>0)#").Array() {
		areas = append(areas, Area{Name: area.Get("name").Str, Help: area.Get("help").Str, Count: int(area.Get("count").Int())})
	}
	return areas
}

// Summaries lists one area's actions by verb, or every area's when area is "".
func (r *Registry) Summaries(area string) []Summary { return r.summaries(area, true) }

// Commands lists those of Summaries that the command line offers.
func (r *Registry) Commands(area string) []Summary { return r.summaries(area, false) }

func (r *Registry) summaries(area string, all bool) []Summary {
	// The checksum vouches for Encode's layout of one row to a line, so an area
	// is found without parsing those before it.
	_, rows, _ := strings.Cut(r.index, "\n\"summaries\":{")
	if area != "" {
		_, rows, _ = strings.Cut(rows, "\n"+plainJSON(area)+":[")
		rows, _, _ = strings.Cut(rows, "\n]")
	}
	summaries := slices.Grow([]Summary(nil), strings.Count(rows, "\n"))
	for row := range strings.Lines(rows) {
		if row[0] == '{' && (all || !strings.Contains(row, noCLI)) {
			summaries = append(summaries, parseSummary(row))
		}
	}
	return summaries
}

func parseSummary(row string) (s Summary) {
	for key, value := range gjson.Parse(row).ForEach {
		switch key.Str {
		case "id":
			s.ID = value.Str
		case "name":
			s.Name = value.Str
		case "aliases":
			s.Aliases = texts(value)
		case "area":
			s.Area = value.Str
		case "verb":
			s.Verb = value.Str
		case "help":
			s.Help = value.Str
		}
	}
	return s
}

// Action finds an action by its ID, its name or an alias. The caller owns the
// result. An unknown name is a failure.Usage with a suggestion.
func (r *Registry) Action(name string) (*Action, error) {
	at := r.offset(name)
	if !at.IsArray() {
		return nil, r.unknown(name)
	}
	start, size := at.Get("0").Int(), at.Get("1").Int()
	if start < 0 || size < 0 || size > r.entries.Size()-start {
		return nil, damaged(fmt.Errorf("the index points past the end for %s", name))
	}
	entry := make([]byte, size)
	if _, err := r.entries.ReadAt(entry, start); err != nil {
		return nil, damaged(fmt.Errorf("the entry for %s: %w", name, err))
	}
	var action Action
	err := jsonv2.Unmarshal(entry, &action, jsonv2.RejectUnknownMembers(true))
	if err != nil || !slices.Contains(action.Names(), name) {
		return nil, damaged(fmt.Errorf("the entry for %s is unreadable, or is not where the index says", name))
	}
	if err := action.complete(); err != nil {
		return nil, damaged(err)
	}
	return &action, nil
}

// Policy is what an action requires of its caller.
func (r *Registry) Policy(id string) (Policy, error) {
	action, err := r.Action(id)
	if err != nil {
		return Policy{}, err
	}
	return action.Policy, nil
}

// Names lists every name that finds the action, its ID first.
func (s Summary) Names() []string {
	names := []string{s.ID}
	if s.Name != s.ID {
		names = append(names, s.Name)
	}
	return append(names, s.Aliases...)
}

func (r *Registry) unknown(name string) error {
	err := failure.New(failure.Usage, "unknown action %s", quote(name))
	var names []string
	for _, summary := range r.Summaries("") {
		names = append(names, summary.Names()...)
	}
	if near := suggest.Closest(name, names); near != "" {
		return err.WithHint("did you mean %q?", near)
	}
	return err.WithHint("see 'calternal action list'")
}

func damaged(cause error) error {
	return unreadable("the registry", cause)
}

// texts is a JSON array's elements as text, or nil when there are none.
func texts(array gjson.Result) []string {
	var all []string
	for _, element := range array.Array() {
		all = append(all, element.String())
	}
	return all
}
