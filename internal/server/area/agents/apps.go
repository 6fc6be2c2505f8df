package agents

import (
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/server/access/agentgrant"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
)

// appKinds is the ten Office families and four more, in the order of every reply.
const appKinds = "kanban,note,calendar,doc,sheet,slide,mindmap,image_project,form,workflow,files,photos,tasks,mail"

func listApps(c *api.Call, in *api.Paging) (api.Page[agentgrant.App], error) {
	kinds := strings.Split(appKinds, ",")
	return api.List(c, *in, api.Keyset[agentgrant.App, string, agentgrant.App]{
		Fetch: func(after string, _ int) (apps []agentgrant.App, err error) {
			for _, kind := range kinds[slices.Index(kinds, after)+1:] {
				app, err := agentgrant.AppOf(c.Tx, c.Caller.User.Key, kind)
				if err != nil {
					return nil, err
				}
				apps = append(apps, app)
			}
			return apps, nil
		},
		Key:  func(app agentgrant.App) string { return app.Kind },
		Item: api.Same[agentgrant.App],
	})
}

func saveApp(c *api.Call, app agentgrant.App) error {
	return c.Tx.Exec("INSERT OR REPLACE INTO apps (user, kind, state, creation) VALUES (?, ?, ?, ?)", c.Caller.User.Key, app.Kind, app.State, app.Creation)
}

func updateApp(c *api.Call, in *struct {
	Kind string `path:"kind" enum:"kanban,note,calendar,doc,sheet,slide,mindmap,image_project,form,workflow,files,photos,tasks,mail" doc:"The App" example:"sheet"`
	Body struct {
		State    agentgrant.State `json:"state,omitempty" enum:"enabled,disabled" doc:"An agent can enable it again when you ask it to"`
		Creation *bool            `json:"creation,omitempty" doc:"Whether agents may create in it; only you can change this" example:"false"`
	}
}) (agentgrant.App, error) {
	app, err := agentgrant.AppOf(c.Tx, c.Caller.User.Key, in.Kind)
	if err != nil {
		return app, err
	}
	if in.Body.State == "" && in.Body.Creation == nil {
		return app, fault.Invalidf("nothing to change").Hint("give state, creation or both")
	}
	if in.Body.State != "" {
		app.State = in.Body.State
	}
	if in.Body.Creation != nil {
		app.Creation = *in.Body.Creation
	}
	return app, saveApp(c, app)
}

// EnabledApps sorts the requested Apps by whether they were enabled already.
type EnabledApps struct {
	Enabled        []string `json:"enabled" nullable:"false"`
	AlreadyEnabled []string `json:"alreadyEnabled" nullable:"false"`
}

func enableApps(c *api.Call, in *struct {
	Body struct {
		Apps []string `json:"apps" nullable:"false" minItems:"1" maxItems:"100" enum:"kanban,note,calendar,doc,sheet,slide,mindmap,image_project,form,workflow,files,photos,tasks,mail" doc:"The Apps" example:"sheet"`
	}
}) (EnabledApps, error) {
	result := EnabledApps{Enabled: []string{}, AlreadyEnabled: []string{}}
	for kind := range strings.SplitSeq(appKinds, ",") {
		if !slices.Contains(in.Body.Apps, kind) {
			continue
		}
		app, err := agentgrant.AppOf(c.Tx, c.Caller.User.Key, kind)
		if err != nil {
			return result, err
		}
		if app.State == agentgrant.Enabled {
			result.AlreadyEnabled = append(result.AlreadyEnabled, kind)
			continue
		}
		app.State, result.Enabled = agentgrant.Enabled, append(result.Enabled, kind)
		if err := saveApp(c, app); err != nil {
			return result, err
		}
	}
	return result, nil
}
