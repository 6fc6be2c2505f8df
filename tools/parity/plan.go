package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/registry"
)

// A plan is a list of calls that share a Home, in order.
type plan struct {
	Version int        `json:"version"`
	Cases   []planCase `json:"cases"`
}

type planCase struct {
	Operation string          `json:"operation"`
	Input     json.RawMessage `json:"input"`
	SaveAs    string          `json:"save_as"`
	// As names a token in a saved result, which calls in the owner's place.
	As string `json:"as"`
	// Expect maps gjson paths in the result to their values.
	Expect map[string]json.RawMessage `json:"expect"`
	// ExpectStatus is the refusal that the call must meet.
	ExpectStatus int `json:"expect_status"`
	// UntilReady repeats a read while it answers 202.
	UntilReady bool `json:"until_ready"`
}

// loadPlan finds what it can before any server starts.
func loadPlan(path string, actions map[string]*registry.Action) (scenario, error) {
	var p plan
	if err := readDocument(path, &p); err != nil {
		return scenario{}, err
	}
	if len(p.Cases) == 0 {
		return scenario{}, fmt.Errorf("%s has no cases", path)
	}
	var surfaces []registry.Surface
	for i, c := range p.Cases {
		action := actions[c.Operation]
		if err := c.check(action); err != nil {
			return scenario{}, fmt.Errorf("%s: case %d (%s): %w", path, i+1, c.Operation, err)
		}
		surfaces = append(surfaces, action.Surfaces...)
	}
	return scenario{name: path, surfaces: surfaces, play: p.play}, nil
}

// readDocument reads a file of version 1, and refuses a key that it does not know.
func readDocument(path string, into any) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := registry.ReadContract(path, file, 1)
	if err != nil {
		return err
	}
	if err := registry.DecodeStrict(data, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (c planCase) check(action *registry.Action) error {
	switch {
	case action == nil:
		return errors.New("no action has this ID; 'calternal action list' shows them")
	case len(c.Input) > 0 && !gjson.ParseBytes(c.Input).IsObject():
		return errors.New("input must be an object")
	case c.ExpectStatus != 0 && (c.ExpectStatus < 400 || c.ExpectStatus > 599):
		return errors.New("expect_status is a refusal, from 400 to 599")
	case c.ExpectStatus != 0 && (c.SaveAs != "" || len(c.Expect) > 0 || c.UntilReady):
		return errors.New("a refusal has no result, so leave out save_as, expect and until_ready")
	case c.As != "" && slices.Contains(action.Surfaces, registry.SurfaceWebMCP):
		return errors.New("a browser cannot call as a token, so leave out as")
	case c.UntilReady && action.Mutates:
		return errors.New("until_ready repeats only a read")
	}
	return nil
}

func (p plan) play(t *scenarioRun) error {
	if err := scripted(func(s *script) { s.join(s.prepare) })(t); err != nil {
		return err
	}
	env, err := t.startFixtures()
	if err != nil {
		return err
	}
	if text, _ := json.Marshal(p); bytes.Contains(text, []byte("env.mp4")) {
		video, err := t.video()
		if err != nil {
			return err
		}
		env["mp4"] = media(video)
	}
	saved := results{}
	if saved["env"], err = json.Marshal(env); err != nil {
		return err
	}
	var failures []error
	for i, c := range p.Cases {
		if t.keepGoing && t.template != "" {
			c.Expect = nil
		}
		if err := c.play(t, saved); err != nil {
			if failures = append(failures, fmt.Errorf("case %d: %w", i+1, err)); !t.keepGoing {
				break
			}
		}
	}
	return errors.Join(failures...)
}

func (c planCase) play(t *scenarioRun, saved results) error {
	input, err := saved.resolve(c.Input)
	if err != nil {
		return fmt.Errorf("%s: %w", c.Operation, err)
	}
	if input == nil {
		input = object{}
	}
	if c.As != "" {
		token, err := saved.find(c.As)
		if err != nil {
			return fmt.Errorf("%s: %w", c.Operation, err)
		}
		owner := t.user
		t.user = &user{home: owner.home, token: gjson.ParseBytes(token).Str}
		defer func() { t.user = owner }()
	}
	if c.ExpectStatus != 0 {
		return t.refused(c.Operation, input, c.ExpectStatus)
	}
	call := t.call
	if c.UntilReady {
		call = t.await
	}
	result, err := call(c.Operation, input)
	if err != nil {
		return err
	}
	if err := c.compare(result, saved); err != nil {
		return fmt.Errorf("%s: %w", c.Operation, err)
	}
	if c.SaveAs != "" {
		saved[c.SaveAs] = json.RawMessage(result.Raw)
	}
	return nil
}

func (c planCase) compare(result gjson.Result, saved results) error {
	for _, path := range slices.Sorted(maps.Keys(c.Expect)) {
		value, err := saved.resolve(c.Expect[path])
		if err != nil {
			return err
		}
		want, err := json.Marshal(value)
		if err != nil {
			return err
		}
		if got := result.Get(path); !reflect.DeepEqual(got.Value(), gjson.ParseBytes(want).Value()) {
			return fmt.Errorf("%s is [%.200s], want [%.200s], in %.1000s", path, got.Raw, want, result.Raw)
		}
	}
	return nil
}
