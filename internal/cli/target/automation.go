package target

import (
	"strings"

	"github.com/calternal/calternal/internal/registry"
)

// Automated reports whether the credential is an automation token, which only
// the automation routes take.
func (c *Credential) Automated() bool { return strings.HasPrefix(c.token, registry.AutomationPrefix) }
