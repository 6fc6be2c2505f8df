package target

import "strings"

// OfAgent reports whether the credential is an agent's token, which only the
// gateway takes. A user's key begins the same way, and goes on with cli_.
func (c *Credential) OfAgent() bool {
	return strings.HasPrefix(c.token, "ari_") && !strings.HasPrefix(c.token, "ari_cli_")
}
