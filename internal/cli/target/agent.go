package target

import (
	"context"

	"github.com/calternal/calternal/internal/httpx"
)

// ConnectAutomation returns a client if the target's credential is an automation
// token, and nil otherwise. It does not act for an agent, so it may ask what the
// token was granted. It is safe for concurrent use, and the caller closes the client.
func (r *Resolver) ConnectAutomation(ctx context.Context) (*httpx.Client, error) {
	r.connecting.Lock()
	defer r.connecting.Unlock()
	credential, err := r.Credential(ctx)
	if err != nil || !credential.Automated() {
		return nil, err
	}
	forProgram := &Resolver{flags: r.flags, env: r.env, store: r.store, registry: r.registry, target: r.target}
	return forProgram.remoteClient(ctx, r.target, credential.token)
}
