// Package generate makes a registry from an OpenAPI document: our own, with the
// declarations that go with it, or any other service's.
//
// The same sources always give the same bytes, and another file is read only through
// the caller. Nothing is guessed about safety. In our own contract, an operation with
// no declared policy, or with anything that a client could not send faithfully,
// fails generation, and one run reports every operation that fails. In an
// imported document, an operation is a write unless its method or its policy
// shows otherwise, and one that cannot be sent is left out, with the reason.
package generate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/registry"
)

// Sources are the contents of the contract's files. Overrides and Events may be nil.
type Sources struct {
	OpenAPI, Policy, Authority, Overrides, Events []byte
}

// Registry returns the contents of actions.json.
func Registry(sources Sources) ([]byte, error) {
	policies, err := ParseDeclarations(sources.Policy, sources.Authority)
	if err != nil {
		return nil, err
	}
	var overrides map[string]override
	if sources.Overrides != nil {
		if overrides, err = readOperations[override](OverridesFile, sources.Overrides); err != nil {
			return nil, err
		}
	}
	doc, err := readDocument(sources.OpenAPI, false)
	if err != nil {
		return nil, fmt.Errorf("the OpenAPI document: %w", err)
	}
	var actions []registry.Action
	var problems []error
	known := map[string]bool{}
	for _, op := range doc.operations {
		if op.unreadable != nil {
			return nil, fmt.Errorf("the OpenAPI document: %w", op.unreadable)
		} else if op.id == "" {
			return nil, fmt.Errorf("the OpenAPI document: %s %s has no operationId", op.method, op.path)
		}
		known[op.id] = true
		policy, declared := policies[op.id]
		if !declared {
			problems = append(problems, fmt.Errorf("%s: %s is not declared: add its authority, scopes, replay and mutates", PolicyFile, op))
			continue
		}
		action, err := doc.action(op, policy, overrides[op.id])
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", op, err))
		}
		actions = append(actions, action)
	}
	problems = slices.Concat(problems, unknownOperations(PolicyFile, policies, known), unknownOperations(OverridesFile, overrides, known))
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	if sources.Events != nil {
		if err := addEvents(actions, sources.Events); err != nil {
			return nil, err
		}
	}
	return registry.Encode(actions, doc.areaHelp)
}

func (d *document) action(op operation, policy registry.Policy, custom override) (registry.Action, error) {
	action := registry.Action{
		Summary: summarize(op, custom), Policy: policy, Method: op.method, Path: op.path,
		Description: strings.TrimSpace(op.members["description"].Str),
	}
	if err := errors.Join(checkSummary(action.Summary), policy.Check(op.method), checkPublished(op, policy)); err != nil {
		return action, err
	}
	if err := d.describe(op, &action); err != nil {
		return action, err
	}
	return action, addExample(&action, sampler{})
}

// describe fills in what the action sends and what it gets back.
func (d *document) describe(op operation, action *registry.Action) error {
	if err := d.describeResponse(op, action); err != nil {
		return err
	}
	if err := d.describeRequest(op, action); err != nil {
		return err
	}
	if err := d.describeList(op, action); err != nil {
		return err
	}
	return d.assignFlags(action.Fields)
}

func summarize(op operation, custom override) registry.Summary {
	return registry.Summary{
		ID: op.id, Name: cmp.Or(custom.Name, op.id), Aliases: custom.Aliases, Help: cmp.Or(custom.Help, op.members["summary"].Str),
		Area: op.members["tags"].Get("0").Str, Verb: op.members["x-calternal-verb"].Str,
	}
}

func checkSummary(summary registry.Summary) error {
	for _, name := range summary.Names() {
		if name == "" || name[0] == '-' || strings.ContainsFunc(name, func(r rune) bool { return !isAlphanumeric(r) && r != '_' && r != '-' }) {
			return fmt.Errorf("the name %q must be letters, digits, _ and -", name)
		}
	}
	switch {
	case summary.Area == "" || summary.Area != kebab(summary.Area):
		return fmt.Errorf("the first tag is the area, and must be lower-case words joined by -, not %q", summary.Area)
	case hidesCommand(summary.Area):
		return fmt.Errorf("the area %q would hide 'calternal action %s': use another tag", summary.Area, summary.Area)
	case summary.Verb == "" || summary.Verb != kebab(summary.Verb):
		return fmt.Errorf("x-calternal-verb must be lower-case words joined by -, not %q", summary.Verb)
	case strings.TrimSpace(summary.Help) == "" || strings.ContainsFunc(summary.Help, unicode.IsControl):
		return errors.New("the summary is the action's help, and must be one line")
	}
	return nil
}

// checkPublished checks that the policy which the server publishes in OpenAPI equals
// the declared one, so that other clients see what ours does.
func checkPublished(op operation, declared registry.Policy) error {
	want, err := jsonv2.Marshal(declared, jsonv2.Deterministic(true))
	if err != nil {
		return err
	}
	published := op.members["x-calternal-policy"].Get("@ugly")
	for key, value := range gjson.ParseBytes(want).ForEach {
		if got := published.Get(key.Str); got.Raw != value.Raw {
			return fmt.Errorf("x-calternal-policy differs from the declarations: %s must be %s", key.Str, value.Raw)
		}
	}
	if len(published.Map()) != len(gjson.ParseBytes(want).Map()) {
		return errors.New("x-calternal-policy differs from the declarations: it has an unknown key")
	}
	return nil
}
