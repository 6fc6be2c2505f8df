//go:build linux || netbsd || openbsd

package config

import (
	"errors"

	"github.com/godbus/dbus/v5"
)

// checkBus fails unless a session bus is already running. Without one,
// go-keyring would run dbus-launch and leave a daemon behind on every call.
func checkBus() error {
	conn, err := dbus.SessionBusPrivateNoAutoStartup()
	if err != nil {
		return errors.New("no D-Bus session is running")
	}
	return conn.Close()
}
