package registry

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"
)

// Gateway makes an operation a flat action, which an agent may call through the
// Action gateway. An agent reaches no operation that lacks one.
type Gateway struct {
	// Name is arinova.FAMILY.SUB_ACTION.
	Name string `json:"name"`
	// Scope is advertised and audited. What authorizes a call is the agent's grant.
	Scope string `json:"scope"`
	// Resource is the argument that names what the action works on. It fills
	// path.id unless Arguments says otherwise.
	Resource string `json:"resource,omitempty"`
	// Arguments gives the addresses, such as headers.If-Match, of the arguments
	// that are not simply a field's name in camelCase.
	Arguments map[string]string `json:"arguments,omitempty"`
	// Confirm makes a call wait for a person's approval. It is the ID of the read that
	// shows them the resource, and that later detects whether the resource changed.
	Confirm string `json:"confirm,omitempty"`
	// Drift is DriftStrict if an approval lapses when the resource changes.
	Drift string `json:"drift,omitempty"`
	// Creates puts the action behind its family's create-capability gate.
	Creates bool `json:"creates,omitzero"`
	// Public lets a read run in a public conversation.
	Public   bool `json:"public,omitzero"`
	MaxBytes int  `json:"max_bytes,omitzero"`
	MaxMS    int  `json:"max_ms,omitzero"`
}

// DriftStrict is the only value that Gateway.Drift can be set to.
const DriftStrict = "strict"

const gatewayPrefix = "arinova."

// Parts splits the name: arinova.sheet.rename_workbook gives sheet and rename_workbook.
func (g *Gateway) Parts() (family, subAction string) {
	family, subAction, _ = strings.Cut(strings.TrimPrefix(g.Name, gatewayPrefix), ".")
	return family, subAction
}

// ArgumentLimit is the most bytes of JSON that a call's arguments may take.
func (g *Gateway) ArgumentLimit() int { return cmp.Or(g.MaxBytes, 64<<10) }

// Timeout is how long the handler may run.
func (g *Gateway) Timeout() time.Duration {
	return time.Duration(cmp.Or(g.MaxMS, 10_000)) * time.Millisecond
}

func (p Policy) checkGateway() error {
	g := p.Gateway
	if g == nil {
		return nil
	}
	switch family, subAction := g.Parts(); {
	case !strings.HasPrefix(g.Name, gatewayPrefix) || family == "" || subAction == "" || g.Scope == "":
		return errors.New("gateway needs a scope, and a name such as arinova.sheet.rename_workbook")
	case p.Authority != AuthorityRead && p.Authority != AuthorityWrite, p.FreshAuth, !slices.Contains(p.Credentials, CredentialBearer):
		return errors.New("a flat action has read or write authority, takes a user's token and needs no fresh assertion")
	case g.Public && p.Mutates:
		return errors.New("gateway.public is only for a read")
	case !p.Mutates && (g.Creates || g.Confirm != ""):
		return errors.New("gateway.creates and gateway.confirm are only for an operation that mutates")
	case g.Confirm != "" && g.Resource == "":
		return errors.New("gateway.confirm needs gateway.resource")
	case g.Drift != "" && (g.Drift != DriftStrict || g.Confirm == ""):
		return errors.New("gateway.drift can only be strict, beside gateway.confirm")
	case g.MaxBytes < 0 || g.MaxMS < 0:
		return errors.New("gateway.max_bytes and gateway.max_ms cannot be negative")
	}
	return nil
}
