package config

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/zalando/go-keyring"

	"github.com/calternal/calternal/internal/failure"
)

// Backend is a place that holds secrets.
type Backend string

// The backends. Nothing ever falls back from one to the other.
const (
	InKeyring Backend = "keyring"
	InFile    Backend = "file"
)

// ParseBackend reads a backend's name.
func ParseBackend(name string) (Backend, error) {
	if backend := Backend(name); backend == InKeyring || backend == InFile {
		return backend, nil
	}
	return "", failure.New(failure.Usage, "unknown store %q", name).WithHint("use keyring or file")
}

// Ref says where a secret is. Each secret gets a new ID, so a login that fails
// halfway has not overwritten the last one, and neither two accounts on one
// server nor two configuration folders share an entry.
type Ref struct {
	Store Backend `json:"store"`
	ID    string  `json:"id"`
}

// IsZero reports whether there is no secret.
func (r Ref) IsZero() bool { return r == Ref{} }

func (r Ref) key(server string) string { return server + "#" + r.ID }

// ErrNoSecret means that a store answered, and does not hold the secret.
var ErrNoSecret = errors.New("no such secret")

// Describe names a backend for a message.
func (s *Store) Describe(backend Backend) string {
	if backend == InFile {
		return filepath.Join(s.dir, credentialsFile)
	}
	return "the keyring"
}

// Secret returns a secret that was saved for server.
func (s *Store) Secret(ctx context.Context, server string, ref Ref) (string, error) {
	if ref.Store == InKeyring {
		return s.Keyring.get(ctx, ref.key(server))
	}
	var file credentials
	if err := s.read(credentialsFile, &file); err != nil {
		return "", err
	}
	for _, entry := range file.Secrets {
		if entry.Key == ref.key(server) {
			return entry.Value, nil
		}
	}
	return "", ErrNoSecret
}

// AddSecret saves a secret for server, and succeeds only if it reads back.
func (s *Store) AddSecret(ctx context.Context, server string, backend Backend, value string) (Ref, error) {
	ref := Ref{Store: backend, ID: rand.Text()[:12]}
	value, err := s.put(ctx, server, ref, value)
	if err != nil {
		return Ref{}, err
	}
	stored, err := s.Secret(ctx, server, ref)
	if err == nil && stored == value {
		return ref, nil
	}
	if err == nil || errors.Is(err, ErrNoSecret) {
		err = failure.New(failure.Failed, "%s accepted the secret but did not keep it", s.Describe(backend)).
			WithHint(keyringAlternatives)
	}
	_ = s.DeleteSecret(ctx, server, ref) // Whatever it did keep is of no use.
	return Ref{}, err
}

// put saves or replaces a secret, and returns what it saved. A grant that is too large
// for the keyring is saved without its access token, which can be got again.
func (s *Store) put(ctx context.Context, server string, ref Ref, value string) (string, error) {
	key := ref.key(server)
	if ref.Store == InFile {
		return value, s.changeCredentials(ctx, func(all []secret) []secret {
			return append(slices.DeleteFunc(all, func(entry secret) bool { return entry.Key == key }), secret{Key: key, Value: value})
		})
	}
	err := s.Keyring.set(ctx, key, value)
	if grant, _ := ParseGrant(value); errors.Is(err, keyring.ErrSetDataTooBig) && grant != nil && grant.AccessToken != "" && grant.CanRenew() {
		grant.AccessToken = ""
		return s.put(ctx, server, ref, grant.Secret())
	}
	return value, err
}

// Probe fails unless a login could be saved: backend must keep a secret, and
// the configuration folder must take a file. It leaves neither behind.
func (s *Store) Probe(ctx context.Context, server string, backend Backend) error {
	ref, err := s.AddSecret(ctx, server, backend, "probe")
	if err == nil {
		err = s.DeleteSecret(context.WithoutCancel(ctx), server, ref)
	}
	if err != nil {
		return err
	}
	return s.locked(ctx, func() error {
		file, err := os.CreateTemp(s.dir, ".probe")
		if err != nil {
			return failure.New(failure.Failed, "cannot save a profile: %w", err).WithHint("make that folder writable, or set CALTERNAL_CONFIG_DIR")
		}
		return errors.Join(file.Close(), os.Remove(file.Name()))
	})
}

// DeleteSecret removes a secret. One that is already gone is not a failure.
func (s *Store) DeleteSecret(ctx context.Context, server string, ref Ref) error {
	if ref.Store == InKeyring {
		return s.Keyring.delete(ctx, ref.key(server))
	}
	return s.changeCredentials(ctx, func(all []secret) []secret {
		return slices.DeleteFunc(all, func(entry secret) bool { return entry.Key == ref.key(server) })
	})
}

// Forget deletes some of a profile's secrets, and then lets change drop the
// references to them. In that order, a failure leaves no orphaned secret, and the
// command can be run again.
func (s *Store) Forget(ctx context.Context, profile *Profile, refs []Ref, change func(*Config)) error {
	if profile.RenewedBy == "" {
		return s.forget(ctx, profile, refs, change)
	}
	// A renewal that is under way would store the grant again.
	return s.holding(ctx, renewalLock, renewalWait, func() error { return s.forget(ctx, profile, refs, change) })
}

func (s *Store) forget(ctx context.Context, profile *Profile, refs []Ref, change func(*Config)) error {
	for _, ref := range refs {
		if err := s.DeleteSecret(ctx, profile.Server, ref); err != nil {
			return failure.From(err).WithHint("profile %q keeps its secret; run this again where %s can be reached",
				profile.Name, s.Describe(ref.Store))
		}
	}
	return s.Update(ctx, func(all *Config) error {
		change(all)
		return nil
	})
}

// credentials is the content of the credentials file.
type credentials struct {
	Version int      `json:"version"`
	Secrets []secret `json:"secrets"`
}

type secret struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

func (s *Store) changeCredentials(ctx context.Context, change func([]secret) []secret) error {
	return s.locked(ctx, func() error {
		file := credentials{Version: firstVersion, Secrets: []secret{}}
		if err := s.read(credentialsFile, &file); err != nil {
			return err
		}
		file.Secrets = change(file.Secrets)
		return s.write(credentialsFile, file)
	})
}
