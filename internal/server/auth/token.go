package auth

import (
	"slices"
	"time"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/store"
)

// Token describes a bearer token. It never holds the secret.
type Token struct {
	ID        string           `json:"id"`
	Name      string           `json:"name"`
	Scopes    []registry.Scope `json:"scopes" nullable:"false"`
	CreatedAt time.Time        `json:"created_at"`
	ExpiresAt *time.Time       `json:"expires_at"`

	assertedAt time.Time
}

const tokenColumns = "t.id, t.name, t.scopes, t.created_at, t.expires_at, t.asserted_at"

func (t *Token) fields() []any {
	return []any{&t.ID, &t.Name, store.JSON(&t.Scopes), &t.CreatedAt, &t.ExpiresAt, &t.assertedAt}
}

// Authenticate returns the caller whose token is secret.
func Authenticate(tx *store.Tx, secret string) (*Caller, error) {
	caller, err := store.One(tx, func(c *Caller) []any { return append(c.User.fields(), c.Token.fields()...) },
		"SELECT "+userColumns+", "+tokenColumns+` FROM tokens t JOIN users u ON u.key = t.user
		WHERE t.hash = ? AND (t.expires_at IS NULL OR t.expires_at > ?)`, Hash(secret), tx.Now())
	if err != nil {
		return nil, store.OrElse(err, fault.New(fault.Unauthenticated, "unauthenticated", "the token is unknown, expired or revoked"))
	}
	return &caller, nil
}

// Mint creates a token for user with the name, scopes and expiry of wanted,
// and returns its secret, which cannot be had again.
func (c *Caller) Mint(tx *store.Tx, user User, wanted Token) (token Token, secret string, err error) {
	if err := c.holds(wanted.Scopes); err != nil {
		return Token{}, "", err
	}
	for _, scope := range wanted.Scopes {
		if !slices.Contains(user.Role.Scopes(), scope) {
			return Token{}, "", fault.Invalidf("a %s cannot hold the %s scope", user.Role, scope)
		}
	}
	token = wanted
	token.ID, token.CreatedAt, token.assertedAt = store.NewID(), tx.Now(), c.Token.assertedAt
	token.Scopes = slices.Compact(slices.Sorted(slices.Values(wanted.Scopes)))
	if limit := c.Token.ExpiresAt; limit != nil && (token.ExpiresAt == nil || token.ExpiresAt.After(*limit)) {
		token.ExpiresAt = limit
	}
	secret = "cal_" + NewSecret()
	err = tx.Exec("INSERT INTO tokens (id, user, name, hash, scopes, asserted_at, created_at, expires_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		token.ID, user.Key, token.Name, Hash(secret), store.JSON(&token.Scopes), token.assertedAt, token.CreatedAt, token.ExpiresAt)
	return token, secret, err
}

// Tokens returns up to limit of a user's tokens that follow after, oldest first.
func Tokens(tx *store.Tx, user User, after Token, limit int) ([]Token, error) {
	return store.All(tx, (*Token).fields, "SELECT "+tokenColumns+` FROM tokens t
		WHERE t.user = ? AND (t.created_at, t.id) > (?, ?) ORDER BY t.created_at, t.id LIMIT ?`,
		user.Key, after.CreatedAt, after.ID, limit)
}

// Revoke ends one of the caller's tokens. A local caller may end anyone's.
func (c *Caller) Revoke(tx *store.Tx, id string) error {
	removed, err := tx.Count("DELETE FROM tokens WHERE (user = ? OR ?) AND id = ?", c.User.Key, c.Local, id)
	if err == nil && removed == 0 {
		return fault.Missing("no token has the ID %q", id)
	}
	return err
}
