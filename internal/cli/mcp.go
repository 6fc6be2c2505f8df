package cli

import (
	"context"
	"io"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/mcp"
)

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

func newMCPCommand(a *app.App) *cobra.Command {
	var options mcp.Options
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Offer the actions to an agent, over MCP on stdio",
		Args:  app.Args(),
		RunE:  func(cmd *cobra.Command, _ []string) error { return serveMCP(cmd.Context(), a, options) },
	}
	cmd.Flags().BoolVar(&options.Compact, "compact", false, "offer only tools that search, explain and run actions")
	cmd.Flags().BoolVar(&options.ReadOnly, "read-only", false, "offer nothing that changes data; wins over --confirm")
	cmd.Flags().StringSliceVar(&options.Areas, "area", nil, "offer only the actions of `AREA` (repeatable)")
	return cmd
}

func serveMCP(ctx context.Context, a *app.App, options mcp.Options) error {
	actions, err := a.Registry()
	if err != nil {
		return err
	}
	return mcp.NewServer(mcp.NewCatalog(actions), options, *a.Invoker()).Run(ctx, &sdk.IOTransport{Reader: io.NopCloser(a.Stdin), Writer: nopCloser{a.Stdout}})
}
