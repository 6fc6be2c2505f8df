//go:build !(linux || netbsd || openbsd)

package config

// checkBus has nothing to check where the keyring is not behind D-Bus.
func checkBus() error { return nil }
