package config

import (
	"context"
	"errors"
	"time"

	"github.com/zalando/go-keyring"

	"github.com/calternal/calternal/internal/failure"
)

const (
	keyringService  = "calternal"
	keyringDeadline = 3 * time.Second

	keyringAlternatives = "sign in with 'calternal login SERVER --store file' to use a private file instead, " +
		"or set CALTERNAL_TOKEN and CALTERNAL_TOKEN_SERVER"
)

// Provider is the part of go-keyring that is used. Its calls may never return.
type Provider interface {
	Get(service, key string) (string, error)
	Set(service, key, value string) error
	Delete(service, key string) error
}

// Keyring puts a deadline on a Provider.
type Keyring struct {
	Provider Provider
	// Deadline is how long one call may take.
	Deadline time.Duration
	// Waiting, if set, is called when Deadline passes, and the call goes on
	// until it is cancelled or a minute is over: a person may be unlocking the
	// keyring.
	Waiting func()
}

func (k Keyring) get(ctx context.Context, key string) (string, error) {
	return k.call(ctx, func() (string, error) { return k.Provider.Get(keyringService, key) })
}

func (k Keyring) set(ctx context.Context, key, value string) error {
	_, err := k.call(ctx, func() (string, error) { return "", k.Provider.Set(keyringService, key, value) })
	return err
}

func (k Keyring) delete(ctx context.Context, key string) error {
	_, err := k.call(ctx, func() (string, error) { return "", k.Provider.Delete(keyringService, key) })
	if errors.Is(err, ErrNoSecret) {
		return nil
	}
	return err
}

// call abandons work when time is up, because go-keyring cannot be cancelled.
func (k Keyring) call(ctx context.Context, work func() (string, error)) (string, error) {
	type reply struct {
		value string
		err   error
	}
	replies := make(chan reply, 1)
	go func() {
		value, err := work()
		replies <- reply{value, err}
	}()
	deadline, waiting := time.After(k.Deadline), k.Waiting
	for {
		select {
		case got := <-replies:
			return got.value, keyringFailure(got.err)
		case <-ctx.Done():
			return "", ctx.Err()
		case <-deadline:
			if waiting == nil {
				return "", keyringFailure(errors.New("it did not answer in time, and may be locked"))
			}
			waiting()
			deadline, waiting = time.After(time.Minute), nil
		}
	}
}

func keyringFailure(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, keyring.ErrNotFound):
		return ErrNoSecret
	}
	return failure.New(failure.Unauthenticated, "cannot use the keyring: %w", err).WithHint(keyringAlternatives)
}

// systemKeyring is the platform's keyring.
type systemKeyring struct{}

func (systemKeyring) Get(service, key string) (string, error) {
	if err := checkBus(); err != nil {
		return "", err
	}
	return keyring.Get(service, key)
}

func (systemKeyring) Set(service, key, value string) error {
	if err := checkBus(); err != nil {
		return err
	}
	return keyring.Set(service, key, value)
}

func (systemKeyring) Delete(service, key string) error {
	if err := checkBus(); err != nil {
		return err
	}
	return keyring.Delete(service, key)
}
