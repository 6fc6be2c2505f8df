package config

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"
)

// smallKeyring holds one short secret, as Windows does.
type smallKeyring struct {
	value  string
	broken bool
}

func (k *smallKeyring) Get(string, string) (string, error) { return k.value, nil }
func (k *smallKeyring) Delete(string, string) error        { return nil }

func (k *smallKeyring) Set(_, _, value string) error {
	switch {
	case k.broken:
		return errors.New("read-only")
	case len(value) > 2560:
		return keyring.ErrSetDataTooBig
	}
	k.value = value
	return nil
}

func TestARefreshTokenIsNotLost(t *testing.T) {
	dir, ring := t.TempDir(), &smallKeyring{}
	store := Open(func(string) string { return dir })
	store.Keyring.Provider = ring
	ref, err := store.AddSecret(t.Context(), "s", InKeyring, (&Grant{RefreshToken: "first"}).Secret())
	if err != nil {
		t.Fatal(err)
	}
	always, large := func(*Grant) bool { return true }, strings.Repeat("a", 3000)

	ctx, interrupt := context.WithCancel(t.Context())
	grant, err := store.RenewGrant(ctx, "s", ref, always, func(_ context.Context, g *Grant) error {
		interrupt()
		g.AccessToken, g.RefreshToken = large, "second"
		return nil
	})
	if err != nil || grant.AccessToken != large || !strings.Contains(ring.value, "second") {
		t.Errorf("after an interrupt, with a large access token: %v, and %q is stored", err, ring.value)
	}

	ring.broken = true
	_, err = store.RenewGrant(t.Context(), "s", ref, always, func(context.Context, *Grant) error {
		t.Error("spent a refresh token whose successor could not be saved")
		return nil
	})
	if err == nil {
		t.Error("a broken keyring was not reported")
	}
}
