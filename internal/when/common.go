package when

import "strings"

// CommonZones returns one IANA name for each set of rules that is in wide use.
func CommonZones() []string {
	var names []string
	for line := range strings.Lines(windowsNames) {
		if _, name, found := strings.Cut(line, "="); found {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names
}
