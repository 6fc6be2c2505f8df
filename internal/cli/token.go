package cli

import (
	"context"
	"encoding/json"
	"strconv"
	"unicode/utf8"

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
				return a.Show(cmd.Context(), "list_tokens", registry.Input{})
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

// tokenRequest is the body of create_token. What is left out takes the server's default.
type tokenRequest struct {
	Name          string   `json:"name"`
	Scopes        []string `json:"scopes,omitempty"`
	ExpiresInDays *int     `json:"expires_in_days,omitempty"`
}

func newTokenCreateCommand(a *app.App) *cobra.Command {
	var request tokenRequest
	cmd := &cobra.Command{
		Use:   "create --name NAME",
		Short: "Create a token and print it, once",
		Long: `Create a token and print it alone on stdout. It is never shown again.

This needs --local, or a token with the account scope that --local has just created.`,
		Example: `  calternal --local ./my-home token create --name laptop
  calternal --local ./my-home token create --name ops --scope data --scope account --json`,
		Args:              app.Args(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return createToken(cmd.Context(), a, request) },
	}
	cmd.Flags().StringVar(&request.Name, "name", "", "a `NAME` that says what the token is for (required)")
	cmd.Flags().StringArrayVar(&request.Scopes, "scope", nil, "a `SCOPE` to grant: data (the default), account or admin (repeatable)")
	// pflag's own integers would read 010 as 8.
	cmd.Flags().Func("expires-in-days", "end the token after `N` days", func(text string) error {
		days, err := strconv.Atoi(text)
		if err != nil {
			return failure.New(failure.Usage, "give a whole number of days")
		}
		request.ExpiresInDays = &days
		return nil
	})
	scopes := []string{string(registry.ScopeData), string(registry.ScopeAccount), string(registry.ScopeAdmin)}
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("scope", cobra.FixedCompletions(scopes, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func createToken(ctx context.Context, a *app.App, request tokenRequest) error {
	// encoding/json would replace bytes that are not UTF-8.
	if request.Name == "" || !utf8.ValidString(request.Name) {
		return failure.New(failure.Usage, "a token needs a name, in UTF-8").
			WithHint("say what it is for, as in --name laptop")
	}
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	input := registry.Input{Body: body}
	if a.DryRun || a.Printer().Machine() {
		return a.Show(ctx, "create_token", input)
	}
	created, err := a.Call(ctx, "create_token", input)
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
	if !a.Confirm && !a.DryRun {
		return failure.New(failure.ConfirmationRequired, "revoking a token cannot be undone").
			WithHint("add --confirm to revoke it, or --dry-run to see the request")
	}
	quoted, err := json.Marshal(id)
	if err != nil {
		return err
	}
	return a.Show(ctx, "revoke_token", registry.Input{Path: map[string]json.RawMessage{"id": quoted}})
}
