package registry

// ReservedFlags lists the long flags that mean the same on every command, and
// that no field may take.
func ReservedFlags() []string {
	return []string{
		"help", "json", "jq", "all", "format", "columns", "output",
		"input", "input-file", "field-file", "null", "confirm", "dry-run", "verbose",
		"server", "local", "profile", "registry",
		"ca-file", "client-cert", "client-key", "header", "allow-http", "timeout",
	}
}
