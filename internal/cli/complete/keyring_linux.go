package complete

import (
	"errors"

	"github.com/godbus/dbus/v5"

	"github.com/calternal/calternal/internal/config"
)

// unprompted reads only a keyring that is running and unlocked. Reading any
// other would open a password dialog.
func unprompted(provider config.Provider) config.Provider { return unlockedOnly{provider} }

type unlockedOnly struct{ config.Provider }

func (k unlockedOnly) Get(service, key string) (string, error) {
	bus, err := dbus.SessionBusPrivateNoAutoStartup()
	if err != nil {
		return "", err
	}
	defer func() { _ = bus.Close() }()
	if err := bus.Auth(nil); err != nil {
		return "", err
	}
	if err := bus.Hello(); err != nil {
		return "", err
	}
	locked := true
	// These are the collections that go-keyring tries, in its order.
	for _, collection := range []dbus.ObjectPath{"/org/freedesktop/secrets/collection/login", "/org/freedesktop/secrets/aliases/default"} {
		reply := bus.Object("org.freedesktop.secrets", collection).
			Call("org.freedesktop.DBus.Properties.Get", dbus.FlagNoAutoStart, "org.freedesktop.Secret.Collection", "Locked")
		if reply.Store(&locked) == nil {
			break
		}
	}
	if locked {
		return "", errors.New("the keyring is locked")
	}
	return k.Provider.Get(service, key)
}
