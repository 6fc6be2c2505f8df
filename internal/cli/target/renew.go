package target

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/calternal/calternal/internal/cli/oauth"
	"github.com/calternal/calternal/internal/config"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/registry"
)

// refusalPause is how long after a renewal for a refused token another is not tried, so
// that a batch which the server refuses does not flood the provider.
const refusalPause = 10 * time.Second

// renewer gives the tokens of a grant.
type renewer struct {
	resolver *Resolver
	target   *Target

	mu          sync.Mutex
	grant       config.Grant
	lastRefusal time.Time
}

// fromGrant returns a credential whose token has not expired.
func (r *Resolver) fromGrant(ctx context.Context, target *Target, grant config.Grant, source Source) (*Credential, error) {
	credential := &Credential{Source: source, renewer: &renewer{resolver: r, target: target, grant: grant}}
	var err error
	if credential.token, err = credential.renewer.token(ctx, ""); err != nil {
		return nil, err
	}
	if grant.Command == "" {
		credential.auth = &registry.Auth{Scheme: registry.SchemeBearer}
		return credential, nil
	}
	return credential, r.chooseScheme(credential, target.Scheme)
}

// UseGrant makes a command, or what a provider has just granted, the target's credential.
func (r *Resolver) UseGrant(ctx context.Context, grant config.Grant) error {
	target, err := r.Target()
	if err != nil {
		return err
	}
	// Until the grant is stored, it cannot be renewed.
	fresh := grant
	fresh.RenewAt = time.Time{}
	credential, err := r.fromGrant(ctx, target, fresh, SourceInput)
	if err == nil {
		credential.unsaved, r.credential, r.client = &grant, credential, nil
	}
	return err
}

// StoredGrant returns the grant of the target's profile, or nil if it has none.
func (r *Resolver) StoredGrant(ctx context.Context) (*config.Grant, error) {
	target, err := r.Target()
	if err != nil || target.RenewedBy == "" {
		return nil, err
	}
	secret, err := r.Store().Secret(ctx, target.Server, target.Token)
	if errors.Is(err, config.ErrNoSecret) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return config.ParseGrant(secret)
}

// token is an httpx.TokenSource.
func (n *renewer) token(ctx context.Context, refused string) (string, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	expired := func(g *config.Grant) bool {
		return g.AccessToken == "" || !g.RenewAt.IsZero() && time.Now().After(g.RenewAt)
	}
	stale := func(g *config.Grant) bool { return expired(g) || g.AccessToken == refused }
	switch {
	case !stale(&n.grant):
		return n.grant.AccessToken, nil
	case !n.grant.CanRenew(), n.resolver.env.NoRenewal && n.grant.AccessToken != "":
		// The server judges a token that may have expired.
		return n.grant.AccessToken, nil
	case n.resolver.env.NoRenewal:
		return "", failure.New(failure.Unauthenticated, "the token must be renewed first")
	case !expired(&n.grant) && time.Since(n.lastRefusal) < refusalPause:
		return n.grant.AccessToken, nil
	case refused != "":
		n.lastRefusal = time.Now()
	}
	var err error
	if n.grant.Command != "" {
		n.grant.AccessToken, err = n.resolver.runTokenCommand(ctx, &n.grant)
	} else {
		err = n.refresh(ctx, stale)
	}
	return n.grant.AccessToken, err
}

func (n *renewer) refresh(ctx context.Context, stale func(*config.Grant) bool) error {
	r := n.resolver
	grant, err := r.Store().RenewGrant(ctx, n.target.Server, n.target.Token, stale, func(ctx context.Context, g *config.Grant) error {
		err := oauth.Refresh(oauth.With(ctx, r.ProviderClient(ctx)), g)
		if failure.Is(err, failure.Unauthenticated) || failure.Is(err, failure.InvalidInput) {
			return failure.New(failure.Unauthenticated, "cannot renew the login of profile %q: %w", n.target.Name, err).WithHint("run %s", r.login(""))
		}
		return err
	})
	switch {
	case errors.Is(err, config.ErrNotSaved):
		r.notify("%v; you may have to sign in again", err)
	case errors.Is(err, config.ErrNoSecret):
		return failure.New(failure.Unauthenticated, "profile %q has signed out, or signed in again", n.target.Name).WithHint("run this again")
	case err != nil:
		return err
	}
	n.grant = *grant
	return nil
}

// ProviderClient returns the client for the target's OAuth provider. The target's headers
// and client certificate go only to its own origin.
func (r *Resolver) ProviderClient(ctx context.Context) *http.Client {
	return httpx.OAuthProvider(ctx, func(origin *url.URL) (httpx.Options, error) {
		target, err := r.Target()
		if err != nil {
			return httpx.Options{}, err
		}
		if httpx.Serves(target.URL, origin) {
			return r.remoteOptions(ctx, target)
		}
		options := r.clientOptions()
		options.CAFile, options.AllowHTTP = target.CAFile, target.AllowHTTP
		return options, nil
	})
}
