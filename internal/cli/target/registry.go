package target

import (
	"cmp"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

// Registry returns the registry that the flag, the environment or the target's
// profile names, else the embedded one.
func (r *Resolver) Registry() (*registry.Registry, error) {
	if r.registry != nil {
		return r.registry, nil
	}
	path := cmp.Or(r.flags.Registry, r.env.Getenv("CALTERNAL_REGISTRY"))
	hint := "check --registry or CALTERNAL_REGISTRY; without them the profile's registry or the embedded one is used"
	if path == "" {
		// Help works with an unreadable configuration, which stops anything that sends.
		target, err := r.find()
		if failure.Is(err, failure.Usage) {
			return nil, err
		}
		if target == nil || target.Registry == "" {
			return registry.Embedded()
		}
		path, hint = target.Registry, "profile "+target.Name+" names it; make it again with 'calternal registry import', or give --registry FILE"
	}
	var err error
	if r.registry, err = registry.Open(path); err != nil {
		return nil, failure.New(failure.Usage, "cannot use the registry %s: %w", path, err).WithHint("%s", cmp.Or(failure.From(err).Hint, hint))
	}
	return r.registry, nil
}

// Account returns the action that says whose a token is. It is nil when the
// registry is another service's, even one with an action of the same name.
func (r *Resolver) Account() (*registry.Action, error) {
	actions, err := r.Registry()
	if err != nil {
		return nil, err
	}
	account, err := actions.Action("get_account")
	if failure.Is(err, failure.Usage) || err == nil && account.Foreign() {
		return nil, nil
	}
	return account, err
}

// Auth returns where the token goes in a request that belongs to no action.
func (r *Resolver) Auth() (registry.Auth, error) {
	if account, err := r.Account(); account != nil || err != nil {
		return registry.Auth{}, err
	}
	actions, err := r.Registry()
	if err != nil {
		return registry.Auth{}, err
	}
	return actions.UsualAuth()
}
