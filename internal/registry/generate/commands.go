package generate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/format/sentence"
	"github.com/calternal/calternal/internal/registry"
)

// naming is what an imported operation is called.
type naming struct {
	registry.Summary
	// former lists the commands that an older import gave it, as "AREA VERB".
	former []string
}

// namesByRoute returns the literal names of operations, by method and path.
func namesByRoute(operations []operation) map[string]registry.Summary {
	names := make(map[string]registry.Summary, len(operations))
	for i, summary := range literalNames(operations, nil) {
		names[operations[i].route()] = summary
	}
	return names
}

// name gives each operation its shortest free command. The names in old, which a
// registry of version 1 had, go on meaning the same operation, unless the user's
// overrides give one to another.
func (d *document) name(old map[string]registry.Summary, custom *Overrides) []naming {
	oldIDs, owners := map[[2]string]int{}, map[[2]string]int{}
	for i, op := range d.operations {
		if was, found := old[op.route()]; found {
			oldIDs[[2]string{"", was.ID}], owners[[2]string{was.Area, was.Verb}], owners[[2]string{was.Area, was.ID}] = i, i, i
		}
	}
	names, verbs := make([]naming, len(d.operations)), make([]candidates, len(d.operations))
	chosen := map[[2]string]int{}
	for i, literal := range literalNames(d.operations, oldIDs) {
		op, name := d.operations[i], literal
		if was, found := old[op.route()]; found && was.ID != name.ID {
			name.Aliases = []string{was.ID}
		}
		own := custom.find(op, name.ID)
		declared := op.members["x-calternal-verb"].Exists() || op.isCalternal()
		if _, taken := owners[[2]string{op.shortArea(), name.ID}]; !declared && !taken {
			name.Area = op.shortArea()
		}
		name.Area = cmp.Or(own.Area, custom.area(name.Area), custom.area(literal.Area), name.Area)
		if own.Area == "" && d.areaHelp[name.Area] == "" {
			d.areaHelp[name.Area] = d.areaHelp[literal.Area]
		}
		for _, id := range name.Names() {
			owners[[2]string{name.Area, id}] = i
		}
		wanted := []string{literal.Verb, kebab(name.ID), literal.Verb + "-" + op.fingerprint()}
		switch {
		case own.Verb != "":
			wanted, chosen[[2]string{name.Area, own.Verb}] = []string{own.Verb}, i
		case !declared:
			wanted = append(op.shortVerbs(name.Area), wanted...)
		}
		// A read with no arguments keeps a verb that others want, since no call of theirs fits it.
		keeps := declared || op.method == "GET" && !strings.Contains(op.path, "{")
		names[i].Summary, verbs[i] = name, candidates{scope: name.Area, names: slices.Compact(wanted), explicit: keeps}
	}
	for command, i := range chosen {
		owners[command] = i
	}
	resolveConflicts(verbs, owners)
	for i, op := range d.operations {
		name := &names[i]
		name.Verb = verbs[i].names[0]
		was, found := old[op.route()]
		for _, verb := range slices.Compact([]string{was.Verb, was.ID}) {
			current := was.Area == name.Area && (verb == name.Verb || slices.Contains(name.Names(), verb))
			if found && !current && owners[[2]string{was.Area, verb}] == i {
				name.former = append(name.former, was.Area+" "+verb)
			}
		}
	}
	return names
}

// shortArea is the area without what frameworks add to a class's name. A tag that only
// repeats the start of every route gives way to the route's first noun.
func (o operation) shortArea() string {
	area := o.area()
	if isPrefixWord(area) {
		return o.routeArea()
	}
	suffixes := []string{"-rest-controller", "-api-controller", "-controller"}
	if class, _, found := strings.Cut(o.id, "_"); found && kebab(class) == area {
		suffixes = append(suffixes, "-service")
	}
	for _, suffix := range suffixes {
		if stem, found := strings.CutSuffix(area, suffix); found {
			return areaName(stem)
		}
	}
	return area
}

// help is an operation's summary, or else the first sentence of its description, or
// else its command in words.
func (d *document) help(op operation, name registry.Summary) string {
	if help := d.brief(op.members["summary"].Str); help != "" {
		return help
	}
	if help := sentence.First(d.brief(op.members["description"].Str)); help != "" {
		return help
	}
	words := strings.Split(name.Verb, "-")
	if len(words) == 1 && isGeneric(name.Verb) {
		noun := name.Area
		if name.Verb != "list" && (name.Verb == "create" || strings.HasSuffix(strings.TrimSuffix(op.path, "/"), "}")) {
			noun = singular(noun)
		}
		words = append(words, strings.Split(noun, "-")...)
	}
	line := strings.Join(words, " ")
	return oneLine(strings.ToUpper(line[:1]) + line[1:] + " (" + op.route() + ")")
}
