package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/registry"
)

// Difference is how one action of the server departs from the registry in use.
type Difference struct {
	Action string `json:"action"`
	Change string `json:"change"`
	// Breaks is set when a call that the registry allows may fail, or do
	// something else than the registry says.
	Breaks bool `json:"breaks"`
}

// Drift compares the registry in use with the server's, and lists what breaks
// first. Wording does not count, nor do replies, whose fields pass through.
func Drift(ours, theirs *registry.Registry) ([]Difference, error) {
	offered := map[string]bool{}
	for _, summary := range theirs.Summaries("") {
		offered[summary.ID] = true
	}
	var breaking, harmless []Difference
	for _, summary := range ours.Summaries("") {
		if !offered[summary.ID] {
			breaking = append(breaking, Difference{summary.ID, "the server lacks it", true})
			continue
		}
		delete(offered, summary.ID)
		known, err := ours.Action(summary.ID)
		if err != nil {
			return nil, err
		}
		served, err := theirs.Action(summary.ID)
		if err != nil {
			return nil, err
		}
		switch breaks, adds := compare(known, served); {
		case len(breaks) > 0:
			breaking = append(breaking, Difference{summary.ID, strings.Join(append(breaks, adds...), "; "), true})
		case len(adds) > 0:
			harmless = append(harmless, Difference{summary.ID, strings.Join(adds, "; "), false})
		}
	}
	for _, summary := range theirs.Summaries("") {
		if offered[summary.ID] {
			harmless = append(harmless, Difference{summary.ID, "only the server has it", false})
		}
	}
	return append(breaking, harmless...), nil
}

func compare(known, served *registry.Action) (breaks, adds []string) {
	for _, trait := range []struct{ name, known, served string }{
		{"route", known.Method + " " + known.Path, served.Method + " " + served.Path},
		{"policy", policyOf(known), policyOf(served)},
		{"request encoding", string(known.RequestEncoding), string(served.RequestEncoding)},
		{"reply encoding", string(known.ResponseEncoding), string(served.ResponseEncoding)},
	} {
		if trait.known != trait.served {
			breaks = append(breaks, fmt.Sprintf("its %s is %q, not %q", trait.name, trait.served, trait.known))
		}
	}
	for _, field := range known.Fields {
		if _, ok := find(served.Fields, field); !ok {
			breaks = append(breaks, "the server lacks "+field.Address())
		}
	}
	for _, field := range served.Fields {
		switch old, ok := find(known.Fields, field); {
		case field.Required && !old.Required:
			breaks = append(breaks, "the server requires "+field.Address())
		case !ok:
			adds = append(adds, "only the server has "+field.Address())
		case field.Type != old.Type || field.Items != old.Items:
			breaks = append(breaks, field.Address()+" has another type")
		case old.Nullable && !field.Nullable || !allows(field.Enum, old.Enum):
			breaks = append(breaks, field.Address()+" takes fewer values")
		case field.Nullable != old.Nullable || !allows(old.Enum, field.Enum):
			adds = append(adds, field.Address()+" takes more values")
		}
	}
	if len(breaks)+len(adds) == 0 && canonicalSchema(gjson.ParseBytes(known.InputSchema)) != canonicalSchema(gjson.ParseBytes(served.InputSchema)) {
		adds = append(adds, "the rules for its input differ")
	}
	return breaks, adds
}

func policyOf(action *registry.Action) string {
	return fmt.Sprintf("%s, scopes %v, mutates %t, replay %s, fresh_auth %t",
		action.Authority, slices.Sorted(slices.Values(action.Scopes)), action.Mutates, action.Replay, action.FreshAuth)
}

func find(fields []registry.Field, like registry.Field) (registry.Field, bool) {
	for _, field := range fields {
		if field.Address() == like.Address() {
			return field, true
		}
	}
	return registry.Field{}, false
}

// allows reports whether enum has every one of values. An empty list is any value.
func allows(enum, values []string) bool {
	return len(enum) == 0 || len(values) > 0 && !slices.ContainsFunc(values, func(v string) bool { return !slices.Contains(enum, v) })
}

// canonicalSchema returns a schema without its descriptions and with sorted keys,
// for comparison.
func canonicalSchema(schema gjson.Result) string {
	if schema.Type != gjson.JSON {
		return schema.String()
	}
	var members []string
	for key, value := range schema.ForEach {
		// A property that has one of these names is an object.
		if value.IsObject() || !slices.Contains([]string{"description", "title", "example", "examples"}, key.Str) {
			members = append(members, key.Str+":"+canonicalSchema(value))
		}
	}
	slices.Sort(members)
	return "{" + strings.Join(members, ",") + "}"
}

// Contract makes a finding of the result of Drift. fix says how to import the
// server's registry.
func Contract(differences []Difference, fix string) Finding {
	if len(differences) == 0 {
		return Found(OK, "the server has the same actions")
	}
	finding := Found(Warning, "the server differs in %d of its actions, and none is known to break", len(differences))
	if differences[0].Breaks {
		finding = Found(Failed, "the server differs in %d of the actions", len(differences))
	}
	finding.Fix, finding.Differences = fix, differences
	return finding
}
