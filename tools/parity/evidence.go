package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/registry"
)

// evidence is the record of a smoke run. It holds IDs, hashes and counts, and
// never an input, a result or a message.
type evidence struct {
	Version int `json:"version"`
	// Commit and RegistrySHA256 are those of the source.
	Commit         string `json:"commit"`
	RegistrySHA256 string `json:"registry_sha256"`
	// Clean is set when the source equalled the commit before and after the run.
	Clean bool `json:"clean"`
	// Whole is set when nothing narrowed the run.
	Whole bool `json:"whole"`
	// Finished is set when the run came to its end by itself.
	Finished bool                          `json:"finished"`
	Failed   int                           `json:"failed"`
	Server   build                         `json:"server"`
	Surfaces map[registry.Surface]coverage `json:"surfaces"`
}

type coverage struct {
	// Denominator is the number of actions that declare the surface.
	Denominator int      `json:"denominator"`
	Successful  []string `json:"successful"`
	Missing     []string `json:"missing"`
}

// cover sorts the actions that declare a surface by whether they succeeded.
func cover(actions map[string]*registry.Action, name registry.Surface, succeeded []string) coverage {
	c := coverage{Successful: []string{}, Missing: []string{}}
	for _, id := range slices.Sorted(maps.Keys(actions)) {
		switch {
		case !slices.Contains(actions[id].Surfaces, name):
			continue
		case slices.Contains(succeeded, id):
			c.Successful = append(c.Successful, id)
		default:
			c.Missing = append(c.Missing, id)
		}
		c.Denominator++
	}
	return c
}

func (c coverage) requireAll(name registry.Surface) error {
	if len(c.Missing) == 0 {
		return nil
	}
	return fmt.Errorf("%s has no successful call of %s", name, strings.Join(c.Missing, ", "))
}

// write does nothing without a path.
func (e evidence) write(path string) error {
	if path == "" {
		return nil
	}
	text, err := json.MarshalIndent(e, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o600)
}

func checkEvidence(path string, now source) error {
	var e evidence
	if err := readDocument(path, &e); err != nil {
		return err
	}
	if err := e.check(now); err != nil {
		return fmt.Errorf("%s does not prove parity:\n%w\ncommit every change, and run 'go run ./tools/parity --require-full-smoke' with PARITY_COVERAGE_OUT set", path, err)
	}
	return nil
}

// check gives every reason why the evidence does not hold for this source. It
// works out denominators and missing IDs again from the registry.
func (e evidence) check(now source) error {
	var reasons []error
	need := func(holds bool, format string, args ...any) {
		if !holds {
			reasons = append(reasons, fmt.Errorf(format, args...))
		}
	}
	need(e.Finished, "the run was interrupted")
	need(e.Whole, "the run was partial")
	need(e.Failed == 0, "%d of its scenario runs failed", e.Failed)
	need(e.Clean, "the run was on source with uncommitted changes")
	need(now.clean, "the source has uncommitted changes now")
	need(now.Commit != "", "the source is not a Git checkout")
	need(e.Commit == now.Commit, "the run was at commit %q, not %s", e.Commit, now.Commit)
	need(e.RegistrySHA256 == now.RegistrySHA256, "the run had another registry")
	need(e.Server.Commit == now.Commit, "the server reported commit %q, not %s", e.Server.Commit, now.Commit)
	need(e.Server.RegistrySHA256 == now.RegistrySHA256, "the server reported another registry")
	for _, name := range allSurfaces() {
		claimed, ok := e.Surfaces[name]
		if need(ok, "the surface %s is missing", name); !ok {
			continue
		}
		actual := cover(now.actions, name, claimed.Successful)
		need(claimed.Denominator == actual.Denominator, "the denominator of %s is %d, not %d", name, claimed.Denominator, actual.Denominator)
		need(slices.Equal(claimed.Successful, actual.Successful) && slices.Equal(claimed.Missing, actual.Missing),
			"the IDs of %s do not add up to the registry's", name)
		reasons = append(reasons, actual.requireAll(name))
	}
	return errors.Join(reasons...)
}
