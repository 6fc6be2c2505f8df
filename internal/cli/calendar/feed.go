package calendar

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

const feedAuthority = "This needs --local, or a token with the data and account scopes that --local has just created."

func feedCommands(a *app.App) []*cobra.Command {
	var label string
	add := &cobra.Command{
		Use:   "feed-add CALENDAR",
		Short: "Publish a calendar at a secret URL",
		Long: `Publish a calendar, and print the feed's URL, once. Whoever has the URL can read
every detail of every event in the calendar, until the feed is revoked.

` + feedAuthority,
		Example:           "  calternal calendar feed-add Personal --label phone",
		Args:              app.Args("CALENDAR"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			return addFeed(cmd.Context(), a, registry.Values{"calendar": args[0], "label": label})
		},
	}
	add.Flags().StringVar(&label, "label", "", "`TEXT` that says who or what the feed is for")
	return []*cobra.Command{
		add,
		listing(a, "list_calendar_feeds", "feed-list", "List your feeds, without their secrets"),
		removal(a, "revoke_calendar_feed", "feed-revoke ID", "End a feed's URL, and keep the feed listed", "revoking a feed", feedAuthority),
		removal(a, "remove_calendar_feed", "feed-remove ID", "End a feed's URL, and forget the feed", "removing a feed", feedAuthority),
	}
}

func listing(a *app.App, action, name, short string) *cobra.Command {
	return app.AcceptAll(&cobra.Command{
		Use:               name,
		Short:             short,
		Example:           "  calternal calendar " + name,
		Args:              app.Args(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return a.Show(cmd.Context(), action, nil) },
	})
}

// removal is a command with one argument, whose effect cannot be undone.
func removal(a *app.App, action, use, short, effect, more string) *cobra.Command {
	_, argument, _ := strings.Cut(use, " ")
	return &cobra.Command{
		Use:               use + " --confirm",
		Short:             short,
		Long:              short + ". This cannot be undone, so it needs --confirm.\n\n" + more,
		Example:           "  calternal calendar " + use + " --confirm",
		Args:              app.Args(argument),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.RequireConfirm(effect); err != nil {
				return err
			}
			return a.Show(cmd.Context(), action, registry.Values{"id": args[0]})
		},
	}
}

func addFeed(ctx context.Context, a *app.App, input registry.Values) error {
	const action = "create_calendar_feed"
	if a.DryRun {
		return a.Show(ctx, action, input)
	}
	// Only the client knows the address, which a proxy may have given the server.
	target, err := a.Target.Target()
	if err != nil {
		return err
	}
	created, err := a.Session().Call(ctx, action, input)
	if err != nil {
		return err
	}
	p, feed := a.Printer(), gjson.ParseBytes(created.JSON)
	uri := feed.Get("uri").Str
	if !strings.HasPrefix(uri, "/") {
		return failure.New(failure.OutcomeUnknown, "the server's reply holds no feed").
			WithHint("'calternal calendar feed-list' shows whether one was created")
	}
	shown, err := json.Marshal(target.Server + uri)
	if err != nil {
		return err
	}
	if p.Machine() {
		shown = []byte(`{"url":` + string(shown) + "," + feed.Raw[1:])
	}
	created.JSON = shown
	described, err := a.Session().Action(action)
	if err != nil {
		return err
	}
	if err := a.Print(described, created); err != nil {
		return err
	}
	if target.URL == nil {
		p.Notice("a data folder has no address: put that of the server that serves it before this path")
	}
	p.Chatter("copy the URL now: it is not shown again. It works until 'calternal calendar feed-revoke %s --confirm'", feed.Get("id").Str)
	return nil
}
