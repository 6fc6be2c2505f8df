package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/registry"
)

var errNotReady = errors.New("status 202: not ready, which is no success")

// A scenarioRun plays one scenario on one surface, in a Home of its own.
type scenarioRun struct {
	*runner
	ctx  context.Context
	name registry.Surface
	user *user
	// opened holds the surface for each token, from that token's first call.
	opened map[string]surface
	// succeeded holds the IDs that worked on the surface itself.
	succeeded []string
	cleanups  []func()
}

func (t *scenarioRun) onClose(cleanup func()) { t.cleanups = append(t.cleanups, cleanup) }

func (t *scenarioRun) close() {
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
}

// call runs an action on the scenario run's surface. One that does not declare the
// surface goes through the API, and counts for nothing.
func (t *scenarioRun) call(id string, input any) (gjson.Result, error) {
	if action := t.actions[id]; action == nil || !slices.Contains(action.Surfaces, t.name) {
		return t.prepare(id, input)
	}
	if t.opened[t.user.token] == nil {
		opened, err := t.open(t.ctx, t.name, t.user)
		if err != nil {
			return gjson.Result{}, fmt.Errorf("cannot connect: %w", err)
		}
		t.opened[t.user.token] = opened
		t.onClose(opened.close)
	}
	result, err := t.send(t.opened[t.user.token], id, input)
	if err == nil {
		t.succeeded = append(t.succeeded, id)
	}
	return result, err
}

// prepare runs an action through the API, as set-up.
func (t *scenarioRun) prepare(id string, input any) (gjson.Result, error) {
	return t.send(apiSurface{t.user}, id, input)
}

func (t *scenarioRun) send(through surface, id string, input any) (gjson.Result, error) {
	action := t.actions[id]
	if action == nil {
		return gjson.Result{}, fmt.Errorf("%s is not in the registry", id)
	}
	text, err := json.Marshal(input)
	if err == nil {
		text, err = through.call(t.ctx, action, text)
	}
	if err == nil {
		err = checkResult(action, text)
	}
	if err != nil {
		return gjson.Result{}, fmt.Errorf("%s: %w", id, err)
	}
	return gjson.ParseBytes(text), nil
}

// checkResult returns an error for a result that is not JSON, or that only says "not ready".
func checkResult(action *registry.Action, result json.RawMessage) error {
	if !json.Valid(result) {
		return fmt.Errorf("the result is not JSON: %.200q", result)
	}
	envelope := action.ResponseEncoding != registry.EncodingJSON || gjson.GetBytes(result, "ok").Bool()
	if envelope && gjson.GetBytes(result, "status").Int() == http.StatusAccepted {
		return errNotReady
	}
	return nil
}

// await repeats a read until it is ready, or the scenario run's time is up.
func (t *scenarioRun) await(id string, input any) (gjson.Result, error) {
	for {
		result, err := t.call(id, input)
		if !errors.Is(err, errNotReady) || httpx.Sleep(t.ctx, 100*time.Millisecond) != nil {
			return result, err
		}
	}
}

// refused makes a call that the route must answer with status.
func (t *scenarioRun) refused(id string, input any, status int) error {
	_, err := t.call(id, input)
	if r, ok := errors.AsType[*refusal](err); ok && r.status == status {
		return nil
	}
	if err == nil {
		return fmt.Errorf("%s: it succeeded, want status %d", id, status)
	}
	return fmt.Errorf("%w; want status %d", err, status)
}
