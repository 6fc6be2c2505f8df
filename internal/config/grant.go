package config

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

const (
	// grantPrefix begins a stored Grant. No token holds a line break, so a grant can
	// never be sent as one.
	grantPrefix = "grant\n"
	renewalLock = ".renewal.lock"
	renewalWait = 2 * time.Minute
)

// Grant is a secret from which tokens are got: a command, or an OAuth client with what
// it was granted. It holds its own addresses, so neither a new registry nor an edited
// configuration can send it elsewhere.
type Grant struct {
	Command string `json:"command,omitempty"`
	// Dir is where Command was given, so that its relative paths always mean the same.
	Dir string `json:"dir,omitempty"`

	Flow         registry.Flow `json:"flow,omitzero"`
	RedirectURL  string        `json:"redirect_url,omitempty"`
	ClientID     string        `json:"client_id,omitempty"`
	ClientSecret string        `json:"client_secret,omitempty"`
	// SecretInBody is set for a provider that does not take the secret as Basic.
	SecretInBody bool     `json:"secret_in_body,omitempty"`
	User         string   `json:"user,omitempty"`
	Scopes       []string `json:"scopes,omitempty"`
	// Params are further parameters for the provider, each as NAME=VALUE.
	Params []string `json:"params,omitempty"`

	RefreshToken string `json:"refresh_token,omitempty"`
	AccessToken  string `json:"access_token,omitempty"`
	// RenewAt is shortly before AccessToken expires, or zero if that is not known.
	RenewAt time.Time `json:"renew_at,omitzero"`
}

// CanRenew reports whether the grant gives another token without its user.
func (g *Grant) CanRenew() bool {
	return g.Command != "" || g.RefreshToken != "" || g.Flow.Kind == registry.FlowClient
}

// Secret returns the grant as it is stored.
func (g *Grant) Secret() string {
	text, _ := json.Marshal(g) // Every field has a JSON form.
	return grantPrefix + string(text)
}

// ParseGrant returns nil for a secret that is not a grant.
func ParseGrant(secret string) (*Grant, error) {
	text, found := strings.CutPrefix(secret, grantPrefix)
	if !found {
		return nil, nil
	}
	var grant Grant
	if json.Unmarshal([]byte(text), &grant) != nil {
		return nil, failure.New(failure.Unauthenticated, "the saved login is damaged").WithHint("run 'calternal login' again")
	}
	return &grant, nil
}

// ErrNotSaved is the cause when a grant was renewed, but could not be stored.
var ErrNotSaved = errors.New("the renewed login could not be saved")

// RenewGrant returns the stored grant, after passing it to renew and saving the result
// if stale says that it needs that. Only one process does so at a time, so each refresh
// token is spent once and its successor is what the next process reads. Cancelling ctx
// does not stop a renewal that has begun. With ErrNotSaved, the grant is still usable.
func (s *Store) RenewGrant(ctx context.Context, server string, ref Ref, stale func(*Grant) bool, renew func(context.Context, *Grant) error) (grant *Grant, err error) {
	err = s.holding(ctx, renewalLock, renewalWait, func() error {
		secret, err := s.Secret(ctx, server, ref)
		if err != nil {
			return err
		}
		if grant, err = ParseGrant(secret); grant == nil {
			return errors.Join(err, ErrNoSecret)
		}
		if !stale(grant) {
			return nil
		}
		// A store that cannot be written must fail before the refresh token is spent.
		if _, err := s.put(ctx, server, ref, secret); err != nil {
			return err
		}
		ctx := context.WithoutCancel(ctx)
		if err := renew(ctx, grant); err != nil {
			return err
		}
		if _, err := s.put(ctx, server, ref, grant.Secret()); err != nil {
			return errors.Join(ErrNotSaved, err)
		}
		return nil
	})
	return grant, err
}
