package target

import (
	"context"
	"strings"

	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/registry"
)

// IsAutomation reports whether the credential is an automation token, which only
// the automation routes take.
func (c *Credential) IsAutomation() bool {
	return strings.HasPrefix(c.token, registry.AutomationPrefix)
}

// IsAgent reports whether the credential is an agent's token, which only the
// gateway takes. A user's key has the same prefix, followed by cli_.
func (c *Credential) IsAgent() bool {
	return strings.HasPrefix(c.token, "ari_") && !strings.HasPrefix(c.token, "ari_cli_")
}

// ConnectAutomation returns a client if the target's credential is an automation
// token, and nil otherwise. It does not act for an agent, so it may ask what the
// token was granted. It is safe for concurrent use, and the caller closes the client.
func (r *Resolver) ConnectAutomation(ctx context.Context) (*httpx.Client, error) {
	r.connecting.Lock()
	defer r.connecting.Unlock()
	credential, err := r.Credential(ctx)
	if err != nil || !credential.IsAutomation() {
		return nil, err
	}
	forProgram := &Resolver{flags: r.flags, env: r.env, store: r.store, registry: r.registry, target: r.target}
	return forProgram.remoteClient(ctx, r.target, credential)
}
