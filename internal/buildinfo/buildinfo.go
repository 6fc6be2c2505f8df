// Package buildinfo says which source the running binary was built from.
package buildinfo

import (
	"cmp"
	"runtime/debug"
)

// A release sets these with -ldflags -X; nothing else writes them.
var version, commit string

// Version is the release, or what the Go toolchain recorded, or "dev".
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "dev")
	}
	return cmp.Or(version, "dev")
}

// Commit is the source revision, or "unknown" when the build recorded none.
func Commit() string {
	if info, ok := debug.ReadBuildInfo(); ok && commit == "" {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return setting.Value
			}
		}
	}
	return cmp.Or(commit, "unknown")
}
