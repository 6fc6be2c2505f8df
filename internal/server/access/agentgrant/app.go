package agentgrant

import (
	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// State says whether a user has enabled an App.
type State string

// The States. An available App is installed by its first use.
const (
	Available State = "available"
	Enabled   State = "enabled"
	Disabled  State = "disabled"
)

// App is a user's settings for one kind of App.
type App struct {
	Kind     string `json:"kind"`
	State    State  `json:"state" enum:"available,enabled,disabled" doc:"An available App is enabled by its first use"`
	Creation bool   `json:"creation" doc:"Whether agents may create in it"`
}

// AppOf returns an App of the user with this key.
func AppOf(tx *store.Tx, user int64, kind string) (App, error) {
	return store.One(tx, func(a *App) []any { return []any{&a.Kind, &a.State, &a.Creation} },
		"SELECT ?1, coalesce(max(state), ?2), coalesce(max(creation), TRUE) FROM apps WHERE user = ?3 AND kind = ?1", kind, Available, user)
}

// MayCreate refuses an agent whose owner has
// disabled the App kind, or creation in it. Exporting creates in "files". A nil
// agent is a person, and passes.
func MayCreate(tx *store.Tx, agent *auth.Agent, kind string) error {
	if agent == nil {
		return nil
	}
	app, err := AppOf(tx, agent.User, kind)
	switch {
	case err != nil:
		return err
	case !app.Creation:
		return fault.New(fault.Forbidden, "creation_disabled", "the owner does not let agents create in the %s App", kind).
			With("app", kind).Hint("ask the owner to turn creation back on")
	case app.State == Disabled:
		return fault.New(fault.Forbidden, "app_disabled", "the owner has disabled the %s App", kind).
			With("app", kind).Hint("if the owner wants it, call arinova.office_apps.enable")
	}
	return nil
}
