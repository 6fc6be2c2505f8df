package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/buildinfo"
	"github.com/calternal/calternal/internal/cli/app"
)

func versionCommand() app.Command {
	return app.Command{Name: "version", Summary: "Show the version", Build: newVersionCommand}
}

func newVersionCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Show the version, and with --json the hash of the registry in use",
		Args:  app.Args(),
		RunE:  func(*cobra.Command, []string) error { return printVersion(a) },
	}
}

// addVersionFlag keeps --version on the root alone, so an action may have a
// field of that name.
func addVersionFlag(a *app.App, root *cobra.Command) {
	asked := root.Flags().Bool("version", false, "show the version")
	root.Flags().Lookup("version").Annotations = map[string][]string{app.HelpOmit: nil}
	alone := root.RunE
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if *asked {
			return printVersion(a)
		}
		return alone(cmd, args)
	}
}

func printVersion(a *app.App) error {
	platform := runtime.GOOS + "/" + runtime.GOARCH
	if !a.Printer().Machine() {
		_, err := fmt.Fprintf(a.Stdout, "calternal %s (commit %.12s, %s)\n", buildinfo.Version(), buildinfo.Commit(), platform)
		return err
	}
	actions, err := a.Registry()
	if err != nil {
		return err
	}
	return a.Printer().Value(struct {
		Version  string `json:"version"`
		Commit   string `json:"commit"`
		Platform string `json:"platform"`
		Registry string `json:"registry_sha256"`
	}{buildinfo.Version(), buildinfo.Commit(), platform, actions.SHA256()}, nil)
}
