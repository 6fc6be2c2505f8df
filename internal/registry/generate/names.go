package generate

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/registry"
)

// summaries names every operation of an imported document. A name comes from
// its own operation alone, so it changes only if another comes to want it. Then
// both give way, unless just one was given it by the document, so that a script
// fails rather than reach another operation.
func summaries(operations []operation) []registry.Summary {
	all := make([]registry.Summary, len(operations))
	ids, verbs := make([]claim, len(operations)), make([]claim, len(operations))
	for i, op := range operations {
		id := cmp.Or(usableID(op.id), strings.ReplaceAll(routeWords(op.method, op.path), "-", "_"))
		ids[i] = claim{names: []string{id, id + "_" + op.fingerprint()}, given: id == op.id}
	}
	settle(ids, nil)
	aliases := map[[2]string]int{}
	for i, op := range operations {
		id, area := ids[i].names[0], op.area()
		all[i] = registry.Summary{ID: id, Name: id, Area: area, Help: op.help()}
		aliases[[2]string{area, id}] = i
		given, long := kebab(op.members["x-calternal-verb"].Str), kebab(id)
		short := cmp.Or(given, op.shortVerb(area), long)
		verbs[i] = claim{scope: area, names: []string{short, long, long + "-" + op.fingerprint()}, given: given != "" || short == long}
	}
	settle(verbs, aliases)
	for i := range all {
		all[i].Verb = verbs[i].names[0]
	}
	return all
}

// claim is the names that an operation would take in a scope, best first.
type claim struct {
	scope string
	names []string
	// given is set while the first name is the document's own choice.
	given bool
}

// settle leaves each claim with a first name that no other has or owns.
func settle(claims []claim, owners map[[2]string]int) {
	for moved := true; moved; {
		moved = false
		wanted, given := map[[2]string]int{}, map[[2]string]int{}
		for _, c := range claims {
			key := [2]string{c.scope, c.names[0]}
			if wanted[key]++; c.given {
				given[key]++
			}
		}
		for i, c := range claims {
			key := [2]string{c.scope, c.names[0]}
			keeps := wanted[key] == 1 || c.given && given[key] == 1
			if owner, owned := owners[key]; owned {
				keeps = owner == i
			}
			if keeps {
				continue
			}
			if len(c.names) == 1 {
				c.names = []string{"", fmt.Sprintf("%s-%d", c.names[0], i)}
			}
			claims[i], moved = claim{scope: c.scope, names: c.names[1:]}, true
		}
	}
}

func (o operation) fingerprint() string {
	return fmt.Sprintf("%04x", crc32.ChecksumIEEE([]byte(o.method+" "+o.path))>>16)
}

// usableID keeps an ID that is one plain word to a shell, such as repos/get.
func usableID(id string) string {
	if kebab(id) != "" && id[0] != '-' && !strings.ContainsFunc(id, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("_-./:", r) }) {
		return id
	}
	return strings.ReplaceAll(kebab(id), "-", "_")
}

// routeWords turns GET /pets/{id} into get-pets-by-id.
func routeWords(method, path string) string {
	return cmp.Or(kebab(strings.ToLower(method)+" "+strings.ReplaceAll(path, "{", " by ")), "call")
}

// area is the first tag, or else the first part of the route that names a thing.
func (o operation) area() string {
	if tag := areaName(o.members["tags"].Get("0").Str); tag != "" {
		return tag
	}
	for segment := range strings.SplitSeq(o.path, "/") {
		version := strings.Trim(segment, "v.0123456789") == ""
		if name := areaName(segment); name != "" && name != "api" && !version && !strings.Contains(segment, "{") {
			return name
		}
	}
	return "default"
}

func areaName(tag string) string {
	if name := kebab(tag); !hidesCommand(name) {
		return name
	}
	return kebab(tag) + "-api"
}

func hidesCommand(area string) bool {
	return slices.Contains([]string{"list", "areas", "explain", "run", "batch", "help"}, area)
}

// shortVerb leaves out what the area already says. A list loses the plural and
// anything else the singular, so deletePet and deletePets never compete.
func (o operation) shortVerb(area string) string {
	words := kebab(o.id)
	if words == "" {
		segments := strings.Split(o.path, "/")
		at := slices.IndexFunc(segments, func(segment string) bool { return kebab(segment) == area && !strings.Contains(segment, "{") })
		return routeWords(o.method, strings.Join(segments[at+1:], "/"))
	}
	if rest, found := strings.CutPrefix(words, area+"-"); found {
		return rest
	}
	verb, rest, _ := strings.Cut(words, "-")
	noun := strings.TrimSuffix(area, "s")
	if stem, found := strings.CutSuffix(area, "ies"); found {
		noun = stem + "y"
	}
	if verb == "list" || verb == "search" {
		noun = strings.TrimSuffix(area, "s") + "s"
	}
	if rest, found := strings.CutPrefix(rest+"-", noun+"-"); found {
		return strings.TrimSuffix(verb+"-"+rest, "-")
	}
	return words
}

func (o operation) help() string {
	sentence, _, _ := strings.Cut(oneLine(o.members["description"].Str), ". ")
	return cmp.Or(oneLine(o.members["summary"].Str), sentence, oneLine(o.method+" "+o.path))
}
