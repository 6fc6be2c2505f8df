// Package agents holds the commands for bots and agents: agent, approvals and mcp.
//
// A call changes nothing without --confirm, and exits with 0 only if it has succeeded.
package agents

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

// Agent returns the agent command.
func Agent() app.Command {
	return app.Command{Name: "agent", Summary: "Create agents, grant them resources, and audit them", Build: newAgent}
}

func newAgent(a *app.App) *cobra.Command {
	return app.Subcommands(
		newCreate(a), newList(a), newGrant(a), newRevoke(a), newManifest(a), newCall(a), newAudit(a))
}

// withRun sets cmd's RunE, and derives its Args from the words of Use before the
// first flag.
func withRun(cmd *cobra.Command, run func(ctx context.Context, args []string) error) *cobra.Command {
	arguments, _, _ := strings.Cut(cmd.Use, " --")
	cmd.Args = app.Args(strings.Fields(arguments)[1:]...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return run(cmd.Context(), args) }
	return cmd
}

func newCreate(a *app.App) *cobra.Command {
	var name string
	cmd := withRun(&cobra.Command{
		Use:   "create --name NAME",
		Short: "Create an agent and print its token, once",
		Long: `Create an agent and print its token alone on stdout. It is never shown again.
The agent reaches nothing but what it creates or is granted.

This needs --local, or the account scope and a sign-in from the last 5 minutes:
'calternal login --fresh' gives one.

To rotate or delete an agent, and for Spaces, conversations and Apps, see
'calternal action agents --help'.`,
		Example: "  calternal agent create --name assistant",
	}, func(ctx context.Context, _ []string) error {
		if name == "" {
			return failure.New(failure.Usage, "an agent needs a name").WithHint("give one, as in --name assistant")
		}
		return a.ShowSecret(ctx, "create_agent", registry.Values{"name": name}, "calternal agent list", nil)
	})
	cmd.Flags().StringVar(&name, "name", "", "the agent's `NAME` (required)")
	return cmd
}

func newList(a *app.App) *cobra.Command {
	return withRun(&cobra.Command{
		Use:     "list [AGENT]",
		Short:   "List your agents, or what one of them reaches",
		Example: "  calternal agent list\n  calternal agent list assistant",
	}, func(ctx context.Context, args []string) error {
		if len(args) == 0 {
			return a.Show(ctx, "list_agents", nil)
		}
		return a.Show(ctx, "list_agent_grants", registry.Values{"id": args[0]})
	})
}

const kindsHelp = `

AGENT is a name or an ID. KIND is kanban, note, calendar, doc, sheet, slide,
mindmap, image_project, form or workflow. For note, ID is a notebook's.`

func newGrant(a *app.App) *cobra.Command {
	var role string
	cmd := withRun(&cobra.Command{
		Use:     "grant AGENT KIND ID",
		Short:   "Let an agent view or edit a resource",
		Long:    "Let an agent view or edit a resource, in place of any earlier grant of it." + kindsHelp,
		Example: "  calternal agent grant assistant sheet ID --role editor",
	}, func(ctx context.Context, args []string) error {
		return changeGrant(ctx, a, "grant_agent", args, registry.Values{"role": role})
	})
	cmd.Flags().StringVar(&role, "role", "viewer", "the `ROLE`: viewer or editor")
	app.Choices(cmd, "role", "viewer", "editor")
	return cmd
}

func newRevoke(a *app.App) *cobra.Command {
	return withRun(&cobra.Command{
		Use:     "revoke AGENT KIND ID",
		Short:   "End an agent's grant of a resource",
		Long:    "End an agent's grant of a resource, at once. A call on it that is waiting for\napproval will fail." + kindsHelp,
		Example: "  calternal agent revoke assistant sheet ID",
	}, func(ctx context.Context, args []string) error {
		return changeGrant(ctx, a, "revoke_agent_grant", args, registry.Values{})
	})
}

// changeGrant says so when a Space leaves the agent more than was asked for.
func changeGrant(ctx context.Context, a *app.App, id string, args []string, values registry.Values) error {
	values["id"], values["kind"], values["resource"] = args[0], args[1], args[2]
	result, err := a.ShowResult(ctx, id, values)
	if err != nil {
		return err
	}
	if access := gjson.ParseBytes(result.JSON); access.Get("spaces.0").Exists() && values["role"] != access.Get("role").Str {
		a.Printer().Notice("a Space still gives the agent the role %s: see 'calternal agent list AGENT'", access.Get("role").Str)
	}
	return nil
}

func newManifest(a *app.App) *cobra.Command {
	return withRun(&cobra.Command{
		Use:   "manifest [AGENT]",
		Short: "List the actions that an agent can call",
		Long: `List the actions that an agent can call, with your own token or an agent's.
--json prints the manifest whole, with its version and schemas.`,
		Example: "  calternal agent manifest\n  calternal agent manifest --jq .manifestVersion",
	}, func(ctx context.Context, args []string) error { return showManifest(ctx, a, args) })
}

func showManifest(ctx context.Context, a *app.App, args []string) error {
	credential, err := a.Target.Credential(ctx)
	if err != nil {
		return err
	}
	id, values := "get_manifest", registry.Values{}
	if len(args) > 0 {
		values["agentId"] = args[0]
	} else if credential.IsAgent() {
		id = "get_agent_manifest"
	}
	if a.JSON || a.JQ != "" {
		return a.Show(ctx, id, values)
	}
	manifest, err := a.Session().Call(ctx, id, values)
	if err != nil {
		return err
	}
	var rows app.Listing
	for _, entry := range gjson.GetBytes(manifest.JSON, "actions").Array() {
		flats := entry.Get("subActions.#.{name:flatAction,permissionScope,confirmation}").Array()
		if len(flats) == 0 {
			flats = []gjson.Result{entry.Get("{name,permissionScope,confirmation}")}
		}
		for _, flat := range flats {
			rows.Items = append(rows.Items, json.RawMessage(flat.Raw))
		}
	}
	return a.Printer().Value(rows, []string{"name", "permissionScope", "confirmation"})
}
