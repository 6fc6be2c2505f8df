package generate

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/registry/dialect"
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
}

// Remark names an operation, and says what is wrong with it.
type Remark struct {
	ID     string `json:"id"`
	Method string `json:"method"`
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// importResult is the result of importing one operation.
type importResult struct {
	action       registry.Action
	err, warning error
}

// Import makes a registry from a document in any dialect. A calternal server's
// own document gives that server's own registry.
func Import(data []byte) (Imported, error) {
	data, err := dialect.Read(data)
	if err != nil {
		return Imported{}, err
	}
	doc, err := readDocument(data, true)
	if err != nil {
		return Imported{}, err
	}
	results, err := doc.importAll()
	if err != nil {
		return Imported{}, err
	}
	result := Imported{Skipped: []Remark{}, Warnings: []Remark{}}
	var actions []registry.Action
	areas := map[string]bool{}
	for i, got := range results {
		remark := func(reason error) Remark {
			return Remark{got.action.ID, doc.operations[i].method, doc.operations[i].path, reason.Error()}
		}
		if got.err != nil {
			result.Skipped = append(result.Skipped, remark(got.err))
			continue
		} else if got.warning != nil {
			result.Warnings = append(result.Warnings, remark(got.warning))
		}
		actions, areas[got.action.Area] = append(actions, got.action), true
	}
	if events := doc.root["x-calternal-events"]; events.Exists() {
		if err := addEvents(actions, []byte(events.Raw)); err != nil {
			return Imported{}, fmt.Errorf("x-calternal-events: %w", err)
		}
	}
	result.Actions, result.Areas = len(actions), len(areas)
	result.Registry, err = registry.Encode(actions, doc.areaHelp)
	return result, err
}

// importAll splits a large document between two workers. Which schema of a cycle goes
// under $defs depends on the order of operations, so the split is fixed and does not
// depend on the number of cores.
func (d *document) importAll() ([]importResult, error) {
	names := summaries(d.operations)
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

func (d *document) importAction(op operation, summary registry.Summary) (action registry.Action, err error) {
	// A fragment only tells apart two operations on one route.
	op.path, _, _ = strings.Cut(op.path, "#")
	action = registry.Action{
		Summary: summary, Method: op.method, Path: escapeRoute(op.path), BasePath: basePath(op.server), Auth: d.auth(op),
		Description: strings.TrimSpace(op.members["description"].Str), Outside: !op.isCalternal(),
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
	return action, err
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
