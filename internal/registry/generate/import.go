package generate

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/registry/dialect"
	"github.com/calternal/calternal/internal/registry/jsonref"
)

const (
	// MaxDocument is the size of the largest document that is worth reading.
	MaxDocument = 64 << 20
	// maxEntries keeps a registry small enough to be opened, even when every
	// operation has its own copy of a large schema.
	maxEntries = 48 << 20
	// manyOperations is the number of operations from which a second worker is worthwhile.
	manyOperations = 512
)

// Imported is a registry, with a report on the operations that had problems.
type Imported struct {
	Registry []byte `json:"-"`
	Actions  int    `json:"actions"`
	Areas    int    `json:"areas"`
	// Skipped are the operations that the registry lacks.
	Skipped []Remark `json:"skipped"`
	// Warnings are about actions that work, but whose example needs editing.
	Warnings []Remark `json:"warnings"`
	// Unresolved says why each reference to another file was not followed.
	Unresolved []string `json:"unresolved,omitempty"`
}

// Remark names an operation, and says what is wrong with it.
type Remark struct {
	ID     string `json:"id"`
	Method string `json:"method"`
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Options are what an import has beside the document.
type Options struct {
	Folder    dialect.Folder
	Overrides *Overrides
}

// importResult is the result of importing one operation.
type importResult struct {
	action       registry.Action
	err, warning error
}

// Import makes a registry from a document in any dialect. A calternal server's
// own document gives that server's own registry.
func Import(data []byte) (Imported, error) { return Options{}.Import(data) }

// Import is the function Import, with other files and overrides.
func (o Options) Import(data []byte) (Imported, error) {
	bundled, err := dialect.Bundle(data, o.Folder)
	if err != nil {
		return Imported{}, err
	}
	doc, err := readDocument(bundled.JSON, true)
	alone := doc
	if err == nil && bundled.Alone != nil {
		alone, err = readDocument(bundled.Alone, true)
	}
	if err != nil {
		return Imported{}, err
	}
	unresolved := bundled.Unresolved // The rest of bundled is large, and can now be collected.
	// Version 1 followed neither a reference to a file nor one in place of an operation.
	old := namesByRoute(alone.operations)
	doc.followOperations()
	names := doc.name(old, o.Overrides)
	if err := o.Overrides.check(doc.operations, names); err != nil {
		return Imported{}, OverridesError{err}
	}
	results, err := doc.importAll(names)
	if err != nil {
		return Imported{}, err
	}
	result := Imported{Skipped: []Remark{}, Warnings: []Remark{}}
	for _, ref := range slices.Sorted(maps.Keys(unresolved)) {
		result.Unresolved = append(result.Unresolved, fmt.Sprintf("%q: %v", ref, unresolved[ref]))
	}
	var actions []registry.Action
	areas := map[string]bool{}
	for i, got := range results {
		remark := func(reason error) Remark {
			return Remark{got.action.ID, doc.operations[i].method, doc.operations[i].path, reason.Error()}
		}
		if ref, ok := errors.AsType[jsonref.OutsideError](got.err); ok && unresolved[string(ref)] != nil {
			got.err = fmt.Errorf("%w: %w", got.err, unresolved[string(ref)])
		}
		if got.err != nil {
			result.Skipped = append(result.Skipped, remark(got.err))
			continue
		} else if got.warning != nil {
			result.Warnings = append(result.Warnings, remark(got.warning))
		}
		if err := o.Overrides.apply(doc.operations[i], &got.action); err != nil {
			return Imported{}, OverridesError{fmt.Errorf("%s: %w", got.action.ID, err)}
		}
		actions, areas[got.action.Area] = append(actions, got.action), true
	}
	if events := doc.root["x-calternal-events"]; events.Exists() {
		if err := addEvents(actions, []byte(events.Raw)); err != nil {
			return Imported{}, fmt.Errorf("x-calternal-events: %w", err)
		}
	}
	result.Actions, result.Areas = len(actions), len(areas)
	result.Registry, err = registry.Encode(actions, doc.areaHelp, doc.schemes()...)
	return result, err
}

// importAll splits a large document between two workers. Which schema of a cycle goes
// under $defs depends on the order of operations, so the split is fixed and does not
// depend on the number of cores.
func (d *document) importAll(names []naming) ([]importResult, error) {
	results := make([]importResult, len(names))
	sizes := make([]int, min(2, 1+len(names)/manyOperations))
	var workers sync.WaitGroup
	for worker := range sizes {
		own := d.withOwnCaches()
		workers.Go(func() {
			for i := worker; i < len(names) && sizes[worker] <= maxEntries; i += len(sizes) {
				got := &results[i]
				if got.action, got.err = own.importAction(d.operations[i], names[i]); got.err == nil {
					got.warning = addAnyExample(&got.action)
				}
				sizes[worker] += len(got.action.InputSchema) + len(got.action.OutputSchema)
			}
		})
	}
	workers.Wait()
	total := 0
	for _, size := range sizes {
		total += size
	}
	if total > maxEntries {
		return nil, fmt.Errorf("its schemas would take more than %d MiB; remove the paths that you do not need", maxEntries>>20)
	}
	return results, nil
}

func (d *document) importAction(op operation, name naming) (action registry.Action, err error) {
	name.Help = d.help(op, name.Summary)
	var spanning []string
	op.path, spanning = plainRoute(op.path)
	action = registry.Action{
		Summary: name.Summary, Former: name.former, Method: op.method, Path: escapeRoute(op.path), BasePath: basePath(op.server), Auth: d.auth(op),
		Description: d.plain(op.members["description"].Str), Outside: !op.isCalternal(),
	}
	switch segments := strings.Split(strings.ReplaceAll(strings.ToLower(op.path), "%2e", "."), "/"); {
	case op.unreadable != nil:
		return action, op.unreadable
	case op.method == "" || op.method == "CONNECT" || strings.ContainsFunc(op.method, func(r rune) bool { return !isAlphanumeric(r) && r != '-' }):
		return action, errors.New("an action cannot use this method")
	case slices.Contains(segments, ".") || slices.Contains(segments, "..") || strings.ContainsFunc(op.path, unicode.IsControl):
		return action, errors.New(`the route has a "." or ".." segment, or a control character`)
	}
	if action.Policy, err = importedPolicy(op); err != nil {
		return action, err
	}
	err = d.describe(op, &action)
	sendSlashes(&action, spanning)
	return action, err
}

// plainRoute returns a route as OpenAPI defines it, and the parameters that span several
// segments. gRPC gateways write those as {name=shelves/*}. A fragment is dropped,
// because it only tells apart two operations on one route.
func plainRoute(route string) (plain string, spanning []string) {
	route, _, _ = strings.Cut(route, "#")
	pieces := strings.Split(route, "{")
	for i, piece := range pieces[1:] {
		inner, rest, closed := strings.Cut(piece, "}")
		name, pattern, _ := strings.Cut(inner, "=")
		if closed && (strings.Contains(pattern, "/") || pattern == "**") {
			pieces[i+1], spanning = name+"}"+rest, append(spanning, name)
		} else if closed && strings.Trim(inner, "+*") != inner {
			spanning = append(spanning, inner)
		}
	}
	return strings.Join(pieces, "{"), spanning
}

// escapeRoute encodes what a URL cannot hold, apart from the parameters' names.
func escapeRoute(route string) string {
	var out strings.Builder
	named := false
	for _, r := range route {
		named = r == '{' || named && r != '}'
		if !named && (r > unicode.MaxASCII || strings.ContainsRune(" \"<>\\^`|", r)) {
			out.WriteString(url.PathEscape(string(r)))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
