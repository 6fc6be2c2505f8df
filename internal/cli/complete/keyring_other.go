//go:build !linux

package complete

import "github.com/calternal/calternal/internal/config"

// unprompted has nothing to guard: these keyrings are unlocked by signing in.
func unprompted(provider config.Provider) config.Provider { return provider }
