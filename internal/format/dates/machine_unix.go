//go:build !windows

package dates

import (
	"os"
	"strings"
)

// machineZoneName looks where the C library does: TZ, then /etc/localtime.
func machineZoneName() string {
	name, set := os.LookupEnv("TZ")
	if name = strings.TrimPrefix(name, ":"); !set {
		name = "/etc/localtime"
	}
	if strings.HasPrefix(name, "/") && !strings.Contains(name, "/zoneinfo/") {
		name, _ = os.Readlink(name) // Only a symbolic link reveals the name.
	}
	if _, below, ok := strings.Cut(name, "/zoneinfo/"); ok {
		return below
	}
	return name
}
