package cli

import (
	"context"
	"encoding/json"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

func newTokenCommand(a *app.App) *cobra.Command {
	return app.Group("token", "Create, list and revoke access tokens",
		newTokenCreateCommand(a),
		&cobra.Command{
			Use:               "list",
			Short:             "List your tokens, without their secrets",
			Example:           "  calternal token list",
			Args:              app.Args(),
			ValidArgsFunction: cobra.NoFileCompletions,
			RunE: func(cmd *cobra.Command, _ []string) error {
				return a.Show(cmd.Context(), "list_tokens", nil)
			},
		},
		&cobra.Command{
			Use:               "revoke ID --confirm",
			Short:             "End a token for good",
			Long:              "End a token for good. This cannot be undone, so it needs --confirm.",
			Example:           "  calternal token revoke ID --confirm",
			Args:              app.Args("ID"),
			ValidArgsFunction: cobra.NoFileCompletions,
			RunE:              func(cmd *cobra.Command, args []string) error { return revokeToken(cmd.Context(), a, args[0]) },
		},
	)
}

func newTokenCreateCommand(a *app.App) *cobra.Command {
	var name string
	var scopes []string
	values := registry.Values{}
	cmd := &cobra.Command{
		Use:   "create --name NAME",
		Short: "Create a token and print it, once",
		Long: `Create a token and print it alone on stdout. It is never shown again.

This needs --local, or the account scope and a sign-in from the last 5 minutes:
'calternal login --fresh' gives one.`,
		Example: `  calternal --local ./my-home token create --name laptop
  calternal --local ./my-home token create --name ops --scope data --scope account --json`,
		Args:              app.Args(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if name == "" {
				return failure.New(failure.Usage, "a token needs a name").WithHint("say what it is for, as in --name laptop")
			}
			if values["name"] = name; scopes != nil {
				values["scopes"] = scopes
			}
			return createToken(cmd.Context(), a, values)
		},
	}
	cmd.Flags().StringVar(&name, "name", "", "a `NAME` that says what the token is for (required)")
	cmd.Flags().StringArrayVar(&scopes, "scope", nil, "a `SCOPE` to grant: data (the default), account or admin (repeatable)")
	// pflag's own integers would read 010 as 8.
	cmd.Flags().Func("expires-in-days", "end the token after `N` days", func(text string) error {
		days, err := strconv.Atoi(text)
		if err != nil {
			return failure.New(failure.Usage, "give a whole number of days")
		}
		values["expires_in_days"] = days
		return nil
	})
	known := []string{string(registry.ScopeData), string(registry.ScopeAccount), string(registry.ScopeAdmin)}
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("scope", cobra.FixedCompletions(known, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func createToken(ctx context.Context, a *app.App, input registry.Values) error {
	if a.DryRun || a.Printer().Machine() {
		return a.Show(ctx, "create_token", input)
	}
	created, err := a.Session().Call(ctx, "create_token", input)
	if err != nil {
		return err
	}
	token := gjson.GetBytes(created.JSON, "token")
	if token.Str == "" {
		return failure.New(failure.OutcomeUnknown, "the server's reply holds no token").
			WithHint("'calternal token list' shows whether one was created")
	}
	if err := a.Printer().Result(json.RawMessage(token.Raw), nil); err != nil {
		return err
	}
	a.Printer().Chatter("copy the token now: it is not shown again. Its ID is %s", gjson.GetBytes(created.JSON, "id").Str)
	return nil
}

func revokeToken(ctx context.Context, a *app.App, id string) error {
	if err := a.RequireConfirm("revoking a token"); err != nil {
		return err
	}
	return a.Show(ctx, "revoke_token", registry.Values{"id": id})
}
