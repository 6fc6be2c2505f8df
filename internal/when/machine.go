package when

import "time"

// MachineZone is this machine's zone if it has a name, and otherwise UTC.
func MachineZone() *time.Location {
	if loc, err := Zone(machineZoneName()); err == nil {
		return loc
	}
	return time.UTC
}
