package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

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
		return openMCP(ctx, u)
	case registry.SurfaceWebMCP:
		return openWebMCP(ctx, u)
	}
	return apiSurface{u}, nil
}
