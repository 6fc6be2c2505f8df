// Package auth says who is calling and whether a policy lets them.
//
// Tokens are stored only as hashes and are looked up on every request, so
// revoking one takes effect at once. No credential can mint one that is wider,
// longer-lived or fresher than itself.
package auth

import (
	"slices"
	"time"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server/fault"
)

// FreshFor is how long an assertion of the user's presence counts as recent.
const FreshFor = 5 * time.Minute

// Caller is a user and the credential that they came with.
type Caller struct {
	User  User
	Token Token
	// Local is set for a process that opened the data folder itself.
	Local bool
}

// Fresh reports whether the caller's presence was asserted recently.
func (c *Caller) Fresh(now time.Time) bool {
	return c.Local || now.Sub(c.Token.assertedAt) < FreshFor
}

// Authorize refuses a caller who lacks anything that policy requires.
func (c *Caller) Authorize(policy registry.Policy, now time.Time) error {
	if !slices.Contains(policy.Credentials, registry.CredentialBearer) {
		return fault.New(fault.Forbidden, "forbidden", "this action does not take a token")
	}
	if policy.Authority == registry.AuthorityAdmin && !c.User.Role.administers() {
		return fault.New(fault.Forbidden, "forbidden", "this action is for administrators")
	}
	if err := c.holds(policy.Scopes); err != nil {
		return err
	}
	if policy.FreshAuth && !c.Fresh(now) {
		return fault.New(fault.Forbidden, "fresh_auth_required", "this action needs a sign-in from the last %.0f minutes", FreshFor.Minutes()).
			Hint("run it with --local on the server's machine, or with a token just created there")
	}
	return nil
}

func (c *Caller) holds(scopes []registry.Scope) error {
	for _, scope := range scopes {
		// A Role that was lowered also narrows the tokens that it had minted.
		if !slices.Contains(c.Token.Scopes, scope) || !slices.Contains(c.User.Role.Scopes(), scope) {
			return fault.New(fault.Forbidden, "insufficient_scope", "this credential lacks the %s scope", scope).
				With("required_scopes", scopes).Hint("use a token created with --scope %s", scope)
		}
	}
	return nil
}
