package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/registry"
)

// The files that the contract check reads, from the top of the source tree.
const (
	intentsFile    = "contracts/ui-intents.json"
	exceptionsFile = "docs/parity-exceptions.json"
	matrixFile     = "docs/parity-matrix.md"
	webDir         = "internal/server/surface/web"
)

// A contract is what the source declares, beside what it really offers.
type contract struct {
	actions    map[string]*registry.Action
	offered    offered
	webPages   webPages
	intents    map[string][]string
	exceptions []exception
}

// An exception says why an intent makes no request, or why a step of signing in
// has no command.
type exception struct {
	ID     string `json:"id"`
	Kind   string `json:"kind"`
	Reason string `json:"reason"`
}

// checkContract fails on every gap that needs no live call to be seen. With
// write, it writes the matrix of a contract that has none.
func checkContract(root string, write bool) error {
	c, err := loadContract(context.Background(), root)
	if err != nil {
		return err
	}
	if gaps := c.gaps(); len(gaps) > 0 {
		return errors.New("the contract has gaps:\n  " + strings.Join(gaps, "\n  "))
	}
	return c.syncMatrix(filepath.Join(root, matrixFile), write)
}

func loadContract(ctx context.Context, root string) (c contract, err error) {
	tree, err := readSource(ctx, root)
	if err != nil {
		return c, err
	}
	var bound struct {
		Version int                 `json:"version"`
		Intents map[string][]string `json:"intents"`
	}
	var excused struct {
		Version    int         `json:"version"`
		Exceptions []exception `json:"exceptions"`
	}
	if err := errors.Join(readDocument(filepath.Join(root, intentsFile), &bound), readDocument(filepath.Join(root, exceptionsFile), &excused)); err != nil {
		return c, err
	}
	for name, version := range map[string]int{intentsFile: bound.Version, exceptionsFile: excused.Version} {
		if version != 1 {
			return c, fmt.Errorf("%s has version %d, and this check reads only version 1", name, version)
		}
	}
	c = contract{actions: tree.actions, intents: bound.Intents, exceptions: excused.Exceptions}
	if c.webPages, err = scanWebPages(os.DirFS(filepath.Join(root, webDir))); err != nil {
		return c, err
	}
	c.offered, err = listOffered(ctx)
	return c, err
}

func (c contract) gaps() []string {
	gaps := slices.Concat(c.adapterGaps(), c.webGaps(), c.exceptionGaps())
	slices.Sort(gaps)
	return slices.Compact(gaps)
}

// isData reports whether an action reads or changes what users keep, rather
// than who may reach it. A route for automation tokens or for agents is only a
// narrower way to what a data action does.
func isData(action *registry.Action) bool {
	return (action.Authority == registry.AuthorityRead || action.Authority == registry.AuthorityWrite) &&
		!slices.Contains(action.Credentials, registry.CredentialAutomation) && !slices.Contains(action.Credentials, registry.CredentialAgent)
}

// localOnly reports whether the route refuses every caller but --local.
func localOnly(action *registry.Action) bool { return action.ID == "recover_passkey" }

// required gives the surfaces that an action must declare. No exception changes
// those of a data action.
func (c contract) required(action *registry.Action) []registry.Surface {
	switch {
	case isData(action):
		return allSurfaces()
	case c.exceptionFor(action.ID).Kind == "onboarding":
		return []registry.Surface{registry.SurfaceAPI}
	case localOnly(action):
		return []registry.Surface{registry.SurfaceCLI}
	}
	return []registry.Surface{registry.SurfaceAPI, registry.SurfaceCLI}
}

func (c contract) adapterGaps() (gaps []string) {
	for id := range c.offered.routes {
		if c.actions[id] == nil {
			gaps = append(gaps, id+" is a route without an action; run 'go run ./tools/contract'")
		}
	}
	for id, action := range c.actions {
		for _, name := range allSurfaces() {
			switch declared, listed := slices.Contains(action.Surfaces, name), c.offered.has(name, action); {
			case !declared && slices.Contains(c.required(action), name):
				gaps = append(gaps, fmt.Sprintf("%s has no %s adapter; add that surface to its policy", id, name))
			case declared && !listed:
				gaps = append(gaps, fmt.Sprintf("%s declares %s, which does not list it", id, name))
			case listed && !declared:
				gaps = append(gaps, fmt.Sprintf("%s does not declare %s, which lists it", id, name))
			}
		}
	}
	return gaps
}

// exceptionFor gives the zero exception for an ID that has none.
func (c contract) exceptionFor(id string) exception {
	if at := slices.IndexFunc(c.exceptions, func(e exception) bool { return e.ID == id }); at >= 0 {
		return c.exceptions[at]
	}
	return exception{}
}

func (c contract) exceptionGaps() (gaps []string) {
	seen := map[string]bool{}
	for _, e := range c.exceptions {
		var fault string
		switch action := c.actions[e.ID]; {
		case seen[e.ID]:
			fault = "is there twice"
		case e.Kind != "presentation" && e.Kind != "onboarding":
			fault = fmt.Sprintf("has the kind %q; only presentation and onboarding are permitted", e.Kind)
		case strings.TrimSpace(e.Reason) == "":
			fault = "needs a reason"
		case action == nil && (c.webPages.intents[e.ID] == "" || len(c.intents[e.ID]) > 0):
			fault = "is neither an operation nor an unbound intent; remove it"
		case action != nil && (e.Kind != "onboarding" || action.Authority != registry.AuthorityCredential):
			fault = "is not a step of signing in, and no exception excuses an absent adapter"
		case action != nil && slices.Contains(action.Surfaces, registry.SurfaceCLI):
			fault = "has a command; remove it"
		}
		if seen[e.ID] = true; fault != "" {
			gaps = append(gaps, fmt.Sprintf("%s: %q %s", exceptionsFile, e.ID, fault))
		}
	}
	return gaps
}

func (c contract) webGaps() []string {
	gaps := slices.Clone(c.webPages.unnamed)
	for intent, at := range c.webPages.intents {
		if len(c.intents[intent]) == 0 && c.exceptionFor(intent).ID == "" {
			gaps = append(gaps, fmt.Sprintf("%s: the intent %q is not bound; give its operations in %s", at, intent, intentsFile))
		}
	}
	bound := slices.Concat(slices.Collect(maps.Values(c.intents))...)
	for request, at := range c.webPages.requests {
		if !slices.Contains(bound, request) {
			gaps = append(gaps, fmt.Sprintf("%s: the request %q is not bound; add it to an intent in %s", at, request, intentsFile))
		}
	}
	for intent, requests := range c.intents {
		if c.webPages.intents[intent] == "" {
			gaps = append(gaps, fmt.Sprintf("%s: no page has the intent %q; remove it", intentsFile, intent))
		}
		for _, request := range requests {
			if fault := c.requestFault(request); fault != "" {
				gaps = append(gaps, fmt.Sprintf("%s: %s binds %q, which %s", intentsFile, intent, request, fault))
			}
		}
	}
	return gaps
}

func (c contract) requestFault(request string) string {
	switch action := c.actions[request]; {
	case c.offered.routes[request] == "" && !slices.Contains(c.offered.endpoints, request):
		return "is not a route"
	case action != nil && !accepts(action, registry.CredentialCookie):
		return "takes no browser session"
	case c.webPages.requests[request] == "":
		return "no page requests"
	}
	return ""
}

// accepts reports whether a caller with only this credential can reach the route.
func accepts(action *registry.Action, credential registry.Credential) bool {
	return len(action.Credentials) == 0 || slices.Contains(action.Credentials, credential)
}

// acceptsToken reports whether the route accepts some kind of token.
func acceptsToken(action *registry.Action) bool {
	return slices.ContainsFunc(action.Credentials, func(c registry.Credential) bool { return c != registry.CredentialCookie })
}

func (c contract) syncMatrix(path string, write bool) error {
	if write {
		return os.WriteFile(path, []byte(c.matrix()), 0o644)
	}
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// Git may have checked it out with CRLF.
	if strings.ReplaceAll(string(old), "\r\n", "\n") != c.matrix() {
		return fmt.Errorf("%s is stale; run 'go run ./tools/parity --write' and commit the result", matrixFile)
	}
	return nil
}
