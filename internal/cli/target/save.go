package target

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/config"
)

// BeforeSave is called with the latest configuration just before a profile is
// saved. It may name the profile, refuse it or make it current.
type BeforeSave func(*config.Config, *config.Profile) error

// Save records the target as a profile, with the connection flags and a token
// that was offered. It replaces a profile of the same name.
//
// New secrets are stored and read back first, the configuration is switched to
// them, and only then are the old ones deleted. So a failure at any step leaves
// the last login working.
func (r *Resolver) Save(ctx context.Context, backend config.Backend, beforeSave BeforeSave) (config.Profile, error) {
	target, err := r.Target()
	if err != nil {
		return config.Profile{}, err
	}
	store, profile := r.Store(), target.Profile
	var added, replaced []config.Ref
	defer func() { r.deleteUnused(context.WithoutCancel(ctx), profile.Server, append(added, replaced...)) }()
	for ref, value := range r.newSecrets(&profile) {
		if *ref, err = store.AddSecret(ctx, profile.Server, backend, value); err != nil {
			return config.Profile{}, err
		}
		added = append(added, *ref)
	}
	err = store.Update(ctx, func(all *config.Config) error {
		if err := beforeSave(all, &profile); err != nil {
			return err
		}
		if old := all.Find(profile.Name); old != nil {
			replaced, *old = old.Refs(), profile
		} else {
			all.Profiles = append(all.Profiles, profile)
		}
		return nil
	})
	if err == nil && len(added) > 0 && backend == config.InFile {
		r.notify("secrets are saved in %s, which only your user can read but is not encrypted", store.Describe(backend))
	}
	return profile, err
}

// deleteUnused deletes those of refs that no profile uses. It goes by the saved
// configuration, because a write that failed late may still have taken effect.
func (r *Resolver) deleteUnused(ctx context.Context, server string, refs []config.Ref) {
	store := r.Store()
	all, err := store.Load()
	if err != nil {
		return
	}
	for _, ref := range refs {
		if slices.ContainsFunc(all.Profiles, func(p config.Profile) bool { return slices.Contains(p.Refs(), ref) }) {
			continue
		}
		if err := store.DeleteSecret(ctx, server, ref); err != nil {
			r.notify("a secret that is no longer used stays in %s: %v", store.Describe(ref.Store), err)
		}
	}
}

// DryRunSave returns what Save would, and writes nothing.
func (r *Resolver) DryRunSave(backend config.Backend, beforeSave BeforeSave) (config.Profile, error) {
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
	err = beforeSave(all, &profile)
	return profile, err
}

// CheckSettings fails if the target's registry, certificates or headers cannot
// be used. It sends nothing and opens no data folder.
func (r *Resolver) CheckSettings(ctx context.Context) error {
	target, err := r.Target()
	if err == nil && target.Registry != "" {
		_, err = r.Registry()
	}
	if err != nil || target.URL == nil {
		return err
	}
	_, err = r.remoteClient(ctx, target, &Credential{})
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
		secrets[&profile.Token], profile.RenewedBy = r.credential.token, ""
		if grant := r.credential.unsaved; grant != nil {
			secrets[&profile.Token], profile.RenewedBy = grant.Secret(), cmp.Or(string(grant.Flow.Kind), "command")
		}
	}
	return secrets
}
