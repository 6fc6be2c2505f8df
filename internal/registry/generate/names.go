package generate

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/registry"
)

// literalNames names every operation of an imported document after its ID and its tag.
// These were the only names in registries of version 1, and scripts rely on them, so
// they must not change. reserved gives the owners of IDs that are already in use.
//
// A name depends only on its own operation, so it changes only when another operation
// wants the same name. Then both are renamed, so that a script fails rather than calls
// the wrong one, unless the document gave the name explicitly to just one of them.
func literalNames(operations []operation, reserved map[[2]string]int) []registry.Summary {
	all := make([]registry.Summary, len(operations))
	ids, verbs := make([]candidates, len(operations)), make([]candidates, len(operations))
	for i, op := range operations {
		id := cmp.Or(usableID(op.id), strings.ReplaceAll(routeWords(op.method, op.path), "-", "_"))
		ids[i] = candidates{names: []string{id, id + "_" + op.fingerprint()}, explicit: id == op.id}
	}
	resolveConflicts(ids, reserved)
	aliases := map[[2]string]int{}
	for i, op := range operations {
		id, area := ids[i].names[0], op.area()
		all[i] = registry.Summary{ID: id, Name: id, Area: area}
		aliases[[2]string{area, id}] = i
		explicit, long := kebab(op.members["x-calternal-verb"].Str), kebab(id)
		short := cmp.Or(explicit, op.shortVerb(area), long)
		verbs[i] = candidates{scope: area, names: []string{short, long, long + "-" + op.fingerprint()}, explicit: explicit != "" || short == long}
	}
	resolveConflicts(verbs, aliases)
	for i := range all {
		all[i].Verb = verbs[i].names[0]
	}
	return all
}

// candidates lists the names that an operation could take within a scope, best first.
type candidates struct {
	scope string
	names []string
	// explicit is set while the first name is the document's own choice.
	explicit bool
}

// resolveConflicts drops first names until each is unique in its scope, and is not
// reserved for another operation in owners.
func resolveConflicts(all []candidates, owners map[[2]string]int) {
	for moved := true; moved; {
		moved = false
		wanted, explicit := map[[2]string]int{}, map[[2]string]int{}
		for _, c := range all {
			key := [2]string{c.scope, c.names[0]}
			if wanted[key]++; c.explicit {
				explicit[key]++
			}
		}
		for i, c := range all {
			key := [2]string{c.scope, c.names[0]}
			keeps := wanted[key] == 1 || c.explicit && explicit[key] == 1
			if owner, owned := owners[key]; owned {
				keeps = owner == i
			}
			if keeps {
				continue
			}
			if len(c.names) == 1 {
				c.names = []string{"", fmt.Sprintf("%s-%d", c.names[0], i)}
			}
			all[i], moved = candidates{scope: c.scope, names: c.names[1:]}, true
		}
	}
}

func (o operation) fingerprint() string {
	return fmt.Sprintf("%04x", crc32.ChecksumIEEE([]byte(o.method+" "+o.path))>>16)
}

// usableID keeps an ID that needs no shell quoting, such as repos/get, and rewrites
// any other.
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
	return o.routeArea()
}

func (o operation) routeArea() string {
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

// shortVerb drops the area's name from a verb. It drops the plural after list or
// search and the singular otherwise, so deletePet and deletePets stay distinct.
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
