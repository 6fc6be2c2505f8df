package registry

import (
	"errors"
	"fmt"
	"slices"
)

// Check refuses a policy that contradicts itself or its route's method.
func (p Policy) Check(method string) error {
	safe := method == "GET" || method == "HEAD" || method == "OPTIONS"
	switch {
	case p.Replay == ReplaySafeRead && !safe:
		return fmt.Errorf("replay is safe_read, which is for GET, HEAD and OPTIONS, but the method is %s", method)
	case p.Replay == ReplaySafeRead && p.Mutates:
		return errors.New("replay is safe_read, but the operation mutates")
	case !p.Mutates && slices.Contains([]string{"PUT", "PATCH", "DELETE"}, method):
		return fmt.Errorf("mutates must be true for a %s", method)
	case p.Authority == AuthorityRead && p.Mutates:
		return errors.New("authority is read, but the operation mutates")
	case p.Authority == AuthorityWrite && !p.Mutates:
		return errors.New("authority is write, but the operation does not mutate")
	case p.Authority == AuthorityCredential && (slices.Contains(p.Surfaces, SurfaceMCP) || slices.Contains(p.Surfaces, SurfaceWebMCP)):
		return errors.New("credential authority is never offered to agents: remove mcp and webmcp from surfaces")
	}
	return p.checkGateway()
}
