package action

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/textfile"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/registry/generate"
)

// Registry returns the registry command.
func Registry() app.Command {
	return app.Command{Name: "registry", Summary: "Make a registry from any OpenAPI document", Build: newRegistry}
}

func newRegistry(a *app.App) *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use:   "import [SOURCE] --output FILE",
		Short: "Make a registry from an OpenAPI or Swagger document",
		Long: "Make a registry from an OpenAPI 3 or Swagger 2.0 document, in JSON or YAML. SOURCE is a file, a URL or - for stdin; " +
			"without it, the current server gives its own. A file that is not a registry is replaced only with --confirm.",
		Example: `calternal registry import openapi.yaml --output api.json
calternal --registry api.json action areas`,
		Args:              app.Args("[SOURCE]"),
		ValidArgsFunction: complete.LocalFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			if file == "" {
				return app.Missing(cmd, "--output FILE")
			}
			return importRegistry(cmd.Context(), a, args, file)
		},
	}
	cmd.Flags().StringVar(&file, "output", "", "write the registry to `FILE`, or - for stdout")
	return app.Subcommands(cmd)
}

func importRegistry(ctx context.Context, a *app.App, args []string, file string) error {
	if file == "-" && a.Printer().Machine() && !a.DryRun {
		return failure.New(failure.Usage, "--output - leaves no room on stdout for --json or --jq").WithHint("name a file, or leave one of them out")
	}
	if file != "-" {
		// A registry can be made again, so replacing one loses nothing.
		a.Confirm = a.Confirm || a.DryRun || isRegistry(file)
		if err := a.CheckFile(file); err != nil {
			return err
		}
	}
	name, document, err := readSource(ctx, a, args)
	if err != nil {
		return err
	}
	imported, err := generate.Import(document)
	if err != nil {
		return failure.New(failure.InvalidInput, "cannot import %s: %w", name, err).
			WithHint("give an OpenAPI 3.0, 3.1 or 3.2 or Swagger 2.0 document, as JSON or YAML")
	}
	for _, skipped := range imported.Skipped {
		a.Printer().Notice("skipped %s (%s %s): %s", skipped.ID, skipped.Method, skipped.Path, skipped.Reason)
	}
	for _, warning := range imported.Warnings {
		a.Printer().Notice("kept %s, but %s", warning.ID, warning.Reason)
	}
	if imported.Actions == 0 {
		return failure.New(failure.InvalidInput, "%s has no operation that can be imported", name).WithHint(`check its "paths"; nothing was written`)
	}
	did := "would write"
	if !a.DryRun {
		if err := a.WriteFile(file, imported.Registry); err != nil || file == "-" {
			return err
		}
		did = "wrote"
		defer a.Printer().Chatter("use it with 'calternal --registry %s action areas'", output.ShellQuote(file))
	}
	if a.Printer().Machine() {
		return a.Printer().Value(struct {
			Output string `json:"output"`
			DryRun bool   `json:"dry_run,omitempty"`
			generate.Imported
		}{file, a.DryRun, imported}, nil)
	}
	return app.WriteText(a.Stdout, fmt.Sprintf("%s %s (actions: %d, areas: %d, skipped: %d)\n",
		did, output.Clean(file), imported.Actions, imported.Areas, len(imported.Skipped)))
}

func isRegistry(file string) bool {
	// Opening a pipe or a device could wait for ever.
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return false
	}
	text, err := textfile.ReadFile(file, generate.MaxDocument)
	if err == nil {
		_, err = registry.Parse(string(text))
	}
	return err == nil
}

// readSource returns the document, and a name for it that holds no secret.
func readSource(ctx context.Context, a *app.App, args []string) (name string, document []byte, err error) {
	if len(args) == 0 {
		document, err = ServerDocument(ctx, a)
		if failure.Is(err, failure.NotFound) {
			err = failure.From(err).WithHint("only a calternal server is known to publish its document here; give SOURCE")
		}
		return "the server's document", document, err
	}
	name = args[0]
	if scheme, _, found := strings.Cut(strings.ToLower(name), "://"); found && (scheme == "http" || scheme == "https") {
		document, err = fetchDocument(ctx, a, name)
		name, _, _ = strings.Cut(name, "?")
		return name, document, err
	}
	if document, err = a.ReadText(ctx, name, generate.MaxDocument); failure.Is(err, failure.InvalidInput) {
		err = failure.From(err).WithHint("give a UTF-8 file, a URL, or - for stdin")
	}
	return app.FileLabel(name), document, err
}

// ServerDocument downloads the target's OpenAPI document. It takes the route from
// the embedded registry, since the one in use may be what is being replaced.
func ServerDocument(ctx context.Context, a *app.App) ([]byte, error) {
	actions, err := registry.Embedded()
	if err != nil {
		return nil, err
	}
	action, err := actions.Action("get_openapi")
	if err != nil {
		return nil, err
	}
	client, err := a.Target.Connect(ctx, false)
	if err != nil {
		return nil, err
	}
	return download(ctx, client, action.Path)
}

// fetchDocument uses what is saved for the current server only for an address
// under that server. Any other gets no credential, header or certificate.
func fetchDocument(ctx context.Context, a *app.App, source string) ([]byte, error) {
	address, err := url.Parse(source)
	if err != nil {
		return nil, failure.New(failure.Usage, "SOURCE is not a valid URL").WithHint("write it as https://HOST/PATH")
	}
	origin, err := httpx.ParseServer((&url.URL{Scheme: address.Scheme, User: address.User, Host: address.Host}).String())
	if err != nil {
		return nil, err
	}
	uri := address.RequestURI()
	if current, err := a.Target.Target(); err == nil && current.URL != nil && !strings.Contains(address.Path, "..") {
		if below, found := strings.CutPrefix(origin.String()+uri, current.URL.String()+"/"); found {
			client, err := a.Target.Connect(ctx, false)
			if failure.Is(err, failure.Unauthenticated) {
				client, err = a.Target.ConnectPublic(ctx, false)
			}
			if err != nil {
				return nil, err
			}
			return download(ctx, client, "/"+below)
		}
	}
	options := httpx.Options{Server: origin, CAFile: a.TargetFlags.CAFile, Timeout: a.TargetFlags.Timeout}
	if a.Verbose {
		options.Trace = a.Stderr
	}
	client, err := httpx.New(options)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return download(ctx, client, uri)
}

// download streams the reply, so the limit on an action's result does not apply.
func download(ctx context.Context, client *httpx.Client, uri string) ([]byte, error) {
	shown, _, _ := strings.Cut(uri, "?")
	response, err := client.Do(ctx, httpx.Request{Method: http.MethodGet, URI: uri, RedactedURI: shown, SafeRead: true})
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	return textfile.Read(response.Body, generate.MaxDocument)
}
