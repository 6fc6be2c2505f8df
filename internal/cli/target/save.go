package target

import (
	"context"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/config"
)

// Save records the target as a profile, with the connection flags and a token
// that was offered. settle runs under the lock: it names the profile, and may
// refuse it or make it current. A profile of that name is replaced.
//
// New secrets are stored and read back first, the configuration is switched to
// them, and only then are the old ones deleted. So a failure at any step leaves
// the last login working.
func (r *Resolver) Save(ctx context.Context, backend config.Backend, settle func(*config.Config, *config.Profile) error) (saved config.Profile, err error) {
	target, err := r.Target()
	if err != nil {
		return saved, err
	}
	store, profile := r.Store(), target.Profile
	var unused []config.Ref
	defer func() {
		for _, ref := range unused {
			if err := store.DeleteSecret(context.WithoutCancel(ctx), profile.Server, ref); err != nil {
				r.notify("a secret that is no longer used stays in %s: %v", store.Describe(ref.Store), err)
			}
		}
	}()
	for ref, value := range r.newSecrets(&profile) {
		if *ref, err = store.AddSecret(ctx, profile.Server, backend, value); err != nil {
			return saved, err
		}
		unused = append(unused, *ref)
	}
	var replaced []config.Ref
	err = store.Update(ctx, func(all *config.Config) error {
		if err := settle(all, &profile); err != nil {
			return err
		}
		if old := all.Find(profile.Name); old != nil {
			replaced, *old = old.Refs(), profile
		} else {
			all.Profiles = append(all.Profiles, profile)
		}
		return nil
	})
	if err != nil {
		return saved, err
	}
	if len(unused) > 0 && backend == config.InFile {
		r.notify("saved in %s, which is not encrypted; only your user can read it", store.Describe(backend))
	}
	unused = slices.DeleteFunc(replaced, func(ref config.Ref) bool { return slices.Contains(profile.Refs(), ref) })
	return profile, nil
}

// Rehearse returns what Save would, and writes nothing.
func (r *Resolver) Rehearse(backend config.Backend, settle func(*config.Config, *config.Profile) error) (config.Profile, error) {
	target, err := r.Target()
	if err != nil {
		return config.Profile{}, err
	}
	all, err := r.Store().Load()
	if err != nil {
		return config.Profile{}, err
	}
	profile := target.Profile
	for ref := range r.newSecrets(&profile) {
		*ref = config.Ref{Store: backend}
	}
	err = settle(all, &profile)
	return profile, err
}

// CheckSettings fails if the target's certificates or headers cannot be used.
// It sends nothing and opens no data folder.
func (r *Resolver) CheckSettings(ctx context.Context) error {
	target, err := r.Target()
	if err != nil || target.URL == nil {
		return err
	}
	_, err = r.remoteClient(ctx, target, "")
	return err
}

// newSecrets maps each of profile's references to the secret that this command
// line gave for it.
func (r *Resolver) newSecrets(profile *config.Profile) map[*config.Ref]string {
	secrets := map[*config.Ref]string{}
	if lines := r.givenHeaders(); len(lines) > 0 {
		secrets[&profile.Headers] = strings.Join(lines, "\n")
	}
	if r.credential != nil && r.credential.Source == SourceInput {
		secrets[&profile.Token] = r.credential.token
	}
	return secrets
}
