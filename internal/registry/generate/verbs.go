package generate

import (
	"slices"
	"strings"
	"unicode"
)

// shortVerbs lists short verbs for an operation, best first. Frameworks make an ID from
// the route, from a function's name, or from both. A function's name is kept when it says
// more than the method does. An ID that a person wrote only loses its area.
func (o operation) shortVerbs(area string) []string {
	parts := o.routeParts()
	function, generated := o.function(parts)
	short := withoutArea(function, area, generated)
	// These are the names of Django REST framework's own generator.
	if !generated && !slices.Contains([]string{"retrieve", "destroy", "partial-update"}, short) {
		return []string{short}
	}
	if short == "partial-update" {
		function = "patch"
	}
	byRoute := o.routeVerbs(parts, area, function)
	if function == "" || isGeneric(short) {
		return slices.DeleteFunc(append(byRoute, function), func(verb string) bool { return verb == "" })
	}
	return append([]string{short, function}, byRoute...)
}

// function returns the name of the function in an ID that a framework generated. It is
// empty if the ID only restates the route. Any other ID is returned whole.
func (o operation) function(parts []routePart) (words string, generated bool) {
	id, method := o.id, strings.ToLower(o.method)
	// FastAPI appends the route and the method.
	mangled := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, o.path)
	if name, found := strings.CutSuffix(id, mangled+"_"+method); found {
		return kebab(name), true
	}
	// Spring numbers the names that repeat, and Springfox appends the method.
	if stem := strings.TrimRight(id, "0123456789"); stem != id && strings.HasSuffix(stem, "_") {
		id, generated = strings.TrimSuffix(stem, "_"), true
	}
	if stem, found := strings.CutSuffix(id, "Using"+o.method); found {
		id, generated = stem, true
	}
	// NestJS, ASP.NET and gRPC gateways begin with the class.
	if class, name, found := strings.Cut(id, "_"); found && class != "" && unicode.IsUpper(rune(class[0])) && kebab(name) != "" && !strings.Contains(name, "_") {
		return kebab(name), true
	}
	words = kebab(id)
	for _, action := range []string{
		method, "bulk-partial-update", "partial-update", "bulk-update", "bulk-destroy", "list", "retrieve", "read", "create", "update", "destroy", "delete",
	} {
		if rest, found := strings.CutSuffix(words, "-"+action); found && restatesRoute(rest, parts) {
			return map[string]string{"list": "list", "retrieve": "get-one", "read": "get-one", "partial-update": "patch", "bulk-partial-update": "patch"}[action], true
		}
	}
	if rest, found := strings.CutPrefix(words, method+"-"); found && restatesRoute(rest, parts) || words == "" {
		return "", true
	}
	return words, generated || strings.HasSuffix(o.area(), "-controller")
}

// letters joins words, because generators disagree on where they end.
func letters(words string) string { return strings.ReplaceAll(words, "-", "") }

// restatesRoute reports whether words are those of a route. Its parameters and leading
// nouns may be left out.
func restatesRoute(words string, parts []routePart) bool {
	rest := letters(words)
	for _, part := range slices.Backward(parts) {
		before, matches := strings.CutSuffix(rest, letters(part.words))
		switch {
		case matches && part.parameter:
			rest = strings.TrimSuffix(strings.TrimSuffix(before, "by"), "and")
		case matches:
			rest = before
		case rest == "":
			return true
		case !part.parameter && !isPrefixWord(part.words):
			return false
		}
	}
	return rest == ""
}

// routePart is a noun or a parameter of a route, in lower-case words.
type routePart struct {
	words     string
	parameter bool
}

func (o operation) routeParts() (parts []routePart) {
	route, _ := plainRoute(o.path)
	for _, segment := range strings.FieldsFunc(route, func(r rune) bool { return r == '/' || r == ':' }) {
		if words := kebab(segment); words != "" {
			parts = append(parts, routePart{words: words, parameter: strings.Contains(segment, "{")})
		}
	}
	return parts
}

// routeVerbs makes verbs from the method and the nouns that follow the area in the route,
// with more of those nouns in each. POST /charges/{id}/refunds gives create-refund.
func (o operation) routeVerbs(parts []routePart, area, function string) (verbs []string) {
	if len(parts) == 0 {
		return nil
	}
	last := parts[len(parts)-1]
	at := slices.IndexFunc(parts, func(p routePart) bool { return !p.parameter && namesArea(p.words, area) })
	var nouns []string
	for i := at + 1; i < len(parts); i++ {
		if noun := parts[i].words; !parts[i].parameter && !isPrefixWord(noun) && (at < 0 || letters(noun+"-"+parts[at].words) != letters(area)) {
			if i+1 < len(parts) && parts[i+1].parameter {
				noun = singular(noun)
			}
			nouns = append(nouns, noun)
		}
	}
	many := !last.parameter && isPlural(last.words)
	actions := []string{strings.ToLower(o.method)}
	switch {
	case o.method == "GET" && !last.parameter && o.answersList(many, function):
		actions = []string{"list", "get"}
	case o.method == "PUT":
		actions = []string{"update", "replace"}
	case o.method == "PATCH" && function != "patch":
		actions = []string{"update", "patch"}
	case o.method == "POST" && last.parameter && (len(nouns) == 0 || isPlural(parts[len(parts)-2].words)):
		actions = []string{"update", "post"}
	case o.method == "POST" && (len(nouns) == 0 || many):
		if actions = []string{"create", "post"}; len(nouns) > 0 {
			nouns[len(nouns)-1] = singular(last.words)
		}
	case o.method == "POST":
		// The last word is a verb, as in /charges/{id}/capture.
		verb := nouns[len(nouns)-1]
		actions, nouns = []string{verb, "post-" + verb}, nouns[:len(nouns)-1]
	}
	if len(nouns) == 0 && many && slices.Contains([]string{"PUT", "PATCH", "DELETE"}, o.method) {
		// A change to a whole collection must not look like a change to one item.
		nouns = []string{last.words}
	}
	fewest := min(len(nouns), 2)
	for _, action := range actions {
		for n := fewest; n <= len(nouns); n++ {
			verbs = append(verbs, strings.Join(append([]string{action}, nouns[len(nouns)-n:]...), "-"))
		}
	}
	if key := last.words; last.parameter {
		for _, key := range []string{key[strings.LastIndexByte(key, '-')+1:], key} {
			verbs = append(verbs, strings.Join(slices.Concat(actions[:1], nouns, []string{"by", key}), "-"))
		}
	}
	return verbs
}

// answersList goes by the function's name, then by the reply, and then by the route.
func (o operation) answersList(plural bool, function string) bool {
	words := strings.Split(function, "-")
	if slices.Contains(words, "one") {
		return false
	}
	return plural || slices.Contains(words, "list") || slices.Contains(words, "all") ||
		o.members["responses"].Get("200.content.*.schema.type").Str == "array"
}

// namesArea reports whether a route's noun is the area, or its last words.
func namesArea(noun, area string) bool {
	noun, area = singular(noun), singular(area)
	return letters(noun) == letters(area) || strings.HasSuffix(area, "-"+noun)
}

// withoutArea drops the area's name from the start of a verb, or else as the verb's own
// object, so list-books-by-author keeps its author. Unless anyNumber is set, a plural
// object goes only after list or search, so deletePet and deletePets never trade places.
func withoutArea(verb, area string, anyNumber bool) string {
	words := strings.Split(verb, "-")
	for start := 0; start < len(words) && (start < 2 || isGeneric(strings.Join(words[:start], "-"))); start++ {
		for end := len(words); end > start; end-- {
			noun := strings.Join(words[start:end], "-")
			fits := anyNumber || start == 0 || isPlural(noun) == (words[0] == "list" || words[0] == "search") || !isPlural(area) && noun == area
			if fits && letters(singular(noun)) == letters(singular(area)) && end-start < len(words) {
				return strings.Join(slices.Concat(words[:start], words[end:]), "-")
			}
		}
	}
	// A module may have a shorter name than its tag, as in domains_list_records.
	if len(words) > 1 && isPlural(words[0]) && isGeneric(words[1]) && strings.Contains(letters(area), singular(words[0])) {
		return strings.Join(words[1:], "-")
	}
	return verb
}

// isGeneric reports whether a verb says no more than a method and a route do.
func isGeneric(verb string) bool {
	for _, suffix := range []string{"-by-id", "-one", "-all", "-many"} {
		verb = strings.TrimSuffix(verb, suffix)
	}
	return slices.Contains([]string{
		"get", "read", "retrieve", "find", "fetch", "show", "list", "index", "all", "one",
		"create", "post", "update", "put", "patch", "partial-update", "delete", "remove", "destroy",
	}, verb)
}

// isPrefixWord reports whether a word is one such as api, v2 or v1beta1.
func isPrefixWord(word string) bool {
	return word == "api" || word == "rest" || len(word) > 1 && word[0] == 'v' && unicode.IsDigit(rune(word[1])) || strings.Trim(word, "-0123456789") == ""
}

func isPlural(noun string) bool { return singular(noun) != noun }

// singular knows the regular English plurals, and the nouns that only look like one.
func singular(noun string) string {
	at := strings.LastIndexByte(noun, '-') + 1
	before, word := noun[:at], noun[at:]
	ends := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
	}
	switch {
	case word == "children":
		word = "child"
	case word == "people":
		word = "person"
	case len(word) < 4 && !ends("ips", "ids", "vms"), !ends("s"), ends("ss", "us", "sis", "alias", "series", "news", "settings", "stats", "statistics", "details", "preferences"):
	case ends("ies") && !ends("movies", "cookies"):
		word = strings.TrimSuffix(word, "ies") + "y"
	case ends("sses", "shes", "ches", "xes", "statuses", "aliases") && !ends("caches"):
		word = strings.TrimSuffix(word, "es")
	default:
		word = strings.TrimSuffix(word, "s")
	}
	return before + word
}
