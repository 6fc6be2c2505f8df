package config

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/zalando/go-keyring"

	"github.com/calternal/calternal/internal/failure"
)

// fakeKeyring has the faults that a real one cannot be made to show.
type fakeKeyring struct {
	entries map[string]string
	// forgetful accepts every write and keeps none.
	forgetful bool
	// locked, if set, holds every read until it is closed.
	locked chan struct{}
}

func (k *fakeKeyring) Get(_, key string) (string, error) {
	if k.locked != nil {
		<-k.locked
	}
	if value, ok := k.entries[key]; ok {
		return value, nil
	}
	return "", keyring.ErrNotFound
}

func (k *fakeKeyring) Set(_, key, value string) error {
	if !k.forgetful {
		k.entries = map[string]string{key: value}
	}
	return nil
}

func (k *fakeKeyring) Delete(service, key string) error {
	_, err := k.Get(service, key)
	delete(k.entries, key)
	return err
}

func TestASecretIsFoundOnlyUnderItsServer(t *testing.T) {
	for _, backend := range []Backend{InKeyring, InFile} {
		store, ctx := newStore(t), t.Context()
		ref, err := store.AddSecret(ctx, home, backend, "secret")
		must(t, err)
		if got, err := store.Secret(ctx, home+":8443", ref); !errors.Is(err, ErrNoSecret) {
			t.Errorf("%s: another server got %q, %v", backend, got, err)
		}
		must(t, store.DeleteSecret(ctx, home, ref))
		must(t, store.DeleteSecret(ctx, home, ref))
		if got, err := store.Secret(ctx, home, ref); !errors.Is(err, ErrNoSecret) {
			t.Errorf("%s: after deletion, got %q, %v", backend, got, err)
		}
	}
}

func TestAKeyringThatDropsWritesFailsWithNoFallback(t *testing.T) {
	store := newStore(t)
	store.Keyring.Provider = &fakeKeyring{forgetful: true}
	_, err := store.AddSecret(t.Context(), home, InKeyring, "secret")
	if err == nil || !strings.Contains(failure.From(err).Hint, "--store file") {
		t.Errorf("got %v, want a failure that names --store file", err)
	}
	if _, err := os.Stat(store.dir); !os.IsNotExist(err) {
		t.Errorf("the folder was created: %v", err)
	}
}

func TestASilentKeyring(t *testing.T) {
	run := func(name string, test func(*testing.T, Keyring, func())) {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				fake := &fakeKeyring{entries: map[string]string{"key": "secret"}, locked: make(chan struct{})}
				defer close(fake.locked)
				test(t, Keyring{Provider: fake, Deadline: keyringDeadline}, func() { fake.locked <- struct{}{} })
			})
		})
	}
	run("is given up on, with the alternatives", func(t *testing.T, k Keyring, _ func()) {
		for _, k.Waiting = range []func(){nil, func() {}} {
			_, err := k.get(t.Context(), "key")
			if !failure.Is(err, failure.Unauthenticated) || !strings.Contains(failure.From(err).Hint, "CALTERNAL_TOKEN") {
				t.Errorf("got %v", err)
			}
		}
	})
	run("may be unlocked by a person", func(t *testing.T, k Keyring, unlock func()) {
		k.Waiting = unlock
		if got, err := k.get(t.Context(), "key"); got != "secret" {
			t.Errorf("got %q, %v", got, err)
		}
	})
	run("yields to an interrupt", func(t *testing.T, k Keyring, _ func()) {
		ctx, cancel := context.WithCancel(t.Context())
		k.Waiting = cancel
		if _, err := k.get(ctx, "key"); !failure.Is(err, failure.Interrupted) {
			t.Errorf("got %v", err)
		}
	})
}
