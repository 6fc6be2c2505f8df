package generate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/registry"
)

// operationsOf makes a document from lines of METHOD PATH ID TAG, with - for no ID or tag.
func operationsOf(lines ...string) string {
	items, order := map[string][]string{}, []string{}
	for _, line := range lines {
		words := strings.Fields(line)
		var members []string
		if words[2] != "-" {
			members = append(members, `"operationId":"`+words[2]+`"`)
		}
		if words[3] != "-" {
			members = append(members, `"tags":["`+words[3]+`"]`)
		}
		if items[words[1]] == nil {
			order = append(order, words[1])
		}
		items[words[1]] = append(items[words[1]], fmt.Sprintf(`%q:{%s}`, strings.ToLower(words[0]), strings.Join(members, ",")))
	}
	for i, path := range order {
		order[i] = fmt.Sprintf(`%q:{%s}`, path, strings.Join(items[path], ","))
	}
	return documentOf(strings.Join(order, ","), "")
}

// commandsOf maps every command of a registry, shown or not, to its route.
func commandsOf(t *testing.T, result Imported) (shown, all map[string]string) {
	t.Helper()
	r, err := registry.Parse(string(result.Registry))
	if err != nil {
		t.Fatal(err)
	}
	shown, all = map[string]string{}, map[string]string{}
	for _, summary := range r.Summaries("") {
		action, err := r.Action(summary.ID)
		if err != nil {
			t.Fatal(err)
		}
		route := action.Method + " " + action.Path
		shown[action.Area+" "+action.Verb] = route
		for _, verb := range append(action.Names(), action.Verb) {
			all[action.Area+" "+verb] = route
		}
		for _, command := range action.Former {
			all[command] = route
		}
	}
	return shown, all
}

func TestGeneratedIDsGiveShortVerbs(t *testing.T) {
	for _, c := range [][3]string{
		{"GET /api/units/{item_id} get_one_api_units__item_id__get -", "units get", "units get-one-api-units-item-id-get"},
		{"GET /api/units get_all_api_units_get -", "units list", "units get-all-api-units-get"},
		{"PUT /api/units/merge merge_one_api_units_merge_put -", "units merge-one", "units merge-one-api-units-merge-put"},
		{"POST /v1/charges/{charge}/refunds PostChargesChargeRefunds -", "charges create-refund", "charges post-charges-charge-refunds"},
		{"POST /charges/{charge}/refunds - -", "charges create-refund", "charges post-by-charge-refunds"},
		{"POST /v1/charges/{charge}/capture PostChargesChargeCapture -", "charges capture", "charges post-charges-charge-capture"},
		{"PATCH /api/tags/{id}/ api_tags_partial_update api", "tags patch", "api tags-partial-update"},
		{"DELETE /api/tags/{id}/ destroyTag tags", "tags delete", "tags destroy"},
		{"DELETE /api/dcim/sites/ dcim_sites_bulk_destroy dcim", "dcim delete-sites", "dcim sites-bulk-destroy"},
		{"GET /cats/{id} CatsController_findOne Cats", "cats get", "cats controller-find-one"},
		{"GET /owners findAllUsingGET_2 owner-controller", "owner list", "owner-controller find-all-using-get-2"},
		{"POST /v1/books/{id}:lend BookService_LendBook BookService", "book lend", "book-service lend-book"},
		{"DELETE /pets deletePets -", "pets delete-pets", "pets deletePets"},
		{"GET /settings - -", "settings get", "settings get_settings"},
	} {
		result, _ := imported(t, operationsOf(c[0]))
		if shown, all := commandsOf(t, result); shown[c[1]] == "" || all[c[2]] == "" {
			t.Errorf("%v: got %v, and in all %v", c, shown, all)
		}
	}
}

func TestOldCommandsKeepTheirRoutes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(among ...string) string { return among[random.IntN(len(among))] }
	for range 300 {
		routes := map[string]bool{}
		var lines []string
		for range 8 {
			route := pick("GET", "POST", "PUT", "DELETE") + " " + pick("/pets", "/pets/{id}", "/api/pets", "/pets/{id}/tags", "/tags")
			if !routes[route] {
				routes[route] = true
				lines = append(lines, route+" "+pick("-", "-", "get", "list", "getPets", "deletePet", "pets_list", "Pets_get", "create", "get_1")+
					" "+pick("-", "pets", "pets-controller", "api"))
			}
		}
		document := operationsOf(lines...)
		result, _ := imported(t, document)
		_, all := commandsOf(t, result)
		doc, err := readDocument([]byte(document), true)
		if err != nil {
			t.Fatal(err)
		}
		for route, old := range namesByRoute(doc.operations) {
			if all[old.Area+" "+old.Verb] != route || all[old.Area+" "+old.ID] != route {
				t.Fatalf("%s was %+v, but now: %v\n%s", route, old, all, strings.Join(lines, "\n"))
			}
		}
	}
}

func TestOverrides(t *testing.T) {
	document := documentOf(`"/files/{path}":{"get":{"operationId":"getFile"},"delete":{"operationId":"rm"}},
		"/find":{"post":{"requestBody":{"content":{"application/json":{"schema":{"properties":{"from":{"type":"integer"}}}}}}}},
		"/logs":{"get":{"operationId":"logs","parameters":[{"in":"query","name":"p"}],"responses":{"200":{"content":{"application/json":{}}}}}}`, "")
	run := func(text string) (*registry.Registry, error) {
		overrides, err := ParseOverrides([]byte(text))
		if err != nil {
			return nil, err
		}
		result, err := Options{Overrides: overrides}.Import([]byte(document))
		if err != nil {
			return nil, err
		}
		return registry.Parse(string(result.Registry))
	}
	r, err := run(`
paging: {style: page, param: p}
areas: {files: disk}
operations:
  getFile: {verb: cat, literal_slashes: [path]}
  POST /find: {read_only: true, paging: {style: offset, param: from}}`)
	if err != nil {
		t.Fatal(err)
	}
	cat, _ := r.Action("getFile")
	find, _ := r.Action("post_find")
	logs, _ := r.Action("logs")
	if cat.Area+" "+cat.Verb != "disk cat" || !slices.Contains(cat.Former, "files get") || !cat.Fields[0].LiteralSlash || cat.Paging != nil ||
		find.Mutates || find.Replay != registry.ReplayNever || find.Paging.Param != "from" || logs.Paging.Style != registry.PagingPage {
		t.Errorf("got %+v\n%+v\n%+v", cat, find, logs)
	}
	for text, want := range map[string]string{
		"operations: {getFil: {verb: a}}":                         `did you mean "getFile"`,
		"operations: {rm: {read_only: true}}":                     "a DELETE cannot be read_only",
		"operations: {rm: {readonly: true}}":                      `unknown key "operations.rm.readonly"`,
		"operations: {rm: {verb: a}, getFile: {verb: a}}":         "two operations",
		"operations: {rm: {literal_slashes: [name]}}":             "not a parameter",
		"operations: {logs: {paging: {style: page, param: q}}}":   "neither a query parameter",
		"operations: {logs: {paging: {style: cursor, param: p}}}": `needs "next"`,
		"areas: {files: run}":                                     "would hide",
		"[1]":                                                     "wrong type",
	} {
		if _, err := run(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
