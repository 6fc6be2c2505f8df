package main

import (
	"fmt"

	"github.com/tidwall/gjson"
)

// A script is a scenario that is written as code. It keeps its first failure, and
// makes no call after that.
type script struct {
	*scenarioRun
	err error
}

// scripted adapts a script to be a scenario's play function.
func scripted(play func(*script)) func(*scenarioRun) error {
	return func(t *scenarioRun) error {
		s := &script{scenarioRun: t}
		play(s)
		return s.err
	}
}

func (s *script) ok() bool { return s.err == nil }

func (s *script) fail(err error) {
	if s.ok() {
		s.err = err
	}
}

func (s *script) want(holds bool, format string, args ...any) {
	if !holds {
		s.fail(fmt.Errorf(format, args...))
	}
}

// A caller is one of a scenario run's ways to run an action.
type caller func(id string, input any) (gjson.Result, error)

func (s *script) via(call caller, id string, input any) (result gjson.Result) {
	if s.ok() {
		result, s.err = call(id, input)
	}
	return result
}

func (s *script) do(id string, input any) gjson.Result { return s.via(s.call, id, input) }

func (s *script) setUp(id string, input any) gjson.Result { return s.via(s.prepare, id, input) }

func (s *script) refuse(id string, input any, status int) {
	if s.ok() {
		s.err = s.refused(id, input, status)
	}
}

// part runs a section of the script, and adds its name to any failure.
func (s *script) part(name string, play func()) {
	if !s.ok() {
		return
	}
	if play(); !s.ok() {
		s.err = fmt.Errorf("%s: %w", name, s.err)
	}
}
