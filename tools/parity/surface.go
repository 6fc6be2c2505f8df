package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/registry"
)

// A surface calls actions one way, as one user.
type surface interface {
	// call returns the result as 'calternal action run --json' prints it. A route's
	// failure is a *refusal, and a tool that is not listed is errNotOffered.
	call(ctx context.Context, action *registry.Action, input json.RawMessage) (json.RawMessage, error)
	close()
}

var errNotOffered = errors.New("the tool is not offered")

// A refusal is a route's answer with a status of 400 or more.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return fmt.Sprintf("status %d: %s", r.status, r.message) }

func allSurfaces() []registry.Surface {
	return []registry.Surface{registry.SurfaceAPI, registry.SurfaceCLI, registry.SurfaceMCP, registry.SurfaceWebMCP}
}

func openSurface(ctx context.Context, name registry.Surface, u *user) (surface, error) {
	switch name {
	case registry.SurfaceCLI:
		return cliSurface{u}, nil
	case registry.SurfaceMCP:
		s, err := openMCP(ctx, u)
		return uncapped{s}, err
	case registry.SurfaceWebMCP:
		s, err := openWebMCP(ctx, u)
		return uncapped{s}, err
	}
	return apiSurface{u}, nil
}

// uncapped asks an agent's surface for whole results. Its default cap suits a
// model's context, and what is cut to fit that is no success.
type uncapped struct{ surface }

func (s uncapped) call(ctx context.Context, action *registry.Action, input json.RawMessage) (json.RawMessage, error) {
	var arguments map[string]json.RawMessage
	if err := json.Unmarshal(input, &arguments); err != nil {
		return nil, err
	}
	if !action.Mutates && action.ResponseEncoding != registry.EncodingEmpty {
		arguments["max_bytes"] = json.RawMessage(strconv.Itoa(httpx.MaxResult))
	}
	input, err := json.Marshal(arguments)
	if err != nil {
		return nil, err
	}
	result, err := s.surface.call(ctx, action, input)
	if cut := gjson.GetBytes(result, "truncated"); cut.IsObject() {
		return nil, fmt.Errorf("the result was cut: %s", cut.Raw)
	}
	return result, err
}
