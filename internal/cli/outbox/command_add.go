package outbox

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/failure"
)

func newAdd(a *app.App, operation, document, short, example string) *cobra.Command {
	c := Change{Operation: operation}
	cmd := &cobra.Command{Short: short, Example: "calternal outbox add " + operation + " " + example, ValidArgsFunction: complete.LocalFiles}
	names, about := []string{document}, short+"."
	if operation != "delete" {
		names, about = append(names, "FILE"), about+" FILE holds the whole text; - is stdin. The change may take 128 KiB as JSON."
	}
	cmd.Use, cmd.Args = operation+" "+strings.Join(names, " "), app.Args(names...)
	cmd.Long = about + ` This works offline, and changes nothing on the server: 'calternal outbox flush' sends it.

Take --key from the event that caused the change. Adding the same change under it again then gives the first one's outcome; another change under it is a conflict.`
	cmd.Flags().StringVar(&c.Key, "key", "", "the idempotency `KEY` (default: a random one)")
	if operation != "create" {
		cmd.Use += " --expected-version VERSION"
		cmd.Flags().StringVar(&c.ExpectedVersion, "expected-version", "", "the `VERSION` that you read (required)")
	}
	cmd.RunE = withOutbox(a, func(ctx context.Context, box *Box, args []string) error {
		switch {
		case args[0] == "":
			return app.Missing(cmd, document)
		case operation == "create" && !strings.HasPrefix(args[0], "/"):
			return failure.New(failure.InvalidInput, "the path %q does not start with /", args[0]).WithHint("write it as /Folder/Name.md")
		case operation == "create":
			c.Path = args[0]
		case c.ExpectedVersion == "":
			return app.Missing(cmd, "--expected-version")
		default:
			c.DocumentID = args[0]
		}
		if !cmd.Flags().Changed("key") {
			c.Key = rand.Text()
		}
		if len(args) > 1 {
			text, err := a.ReadText(ctx, args[1], MaxContent)
			if err != nil {
				return err
			}
			c.Content = new(string(text))
		}
		return addToOutbox(ctx, a, box, c)
	})
	return cmd
}

func addToOutbox(ctx context.Context, a *app.App, box *Box, c Change) error {
	// What could never be sent is refused now, while its author is there.
	action, err := a.Action(PreviewAction)
	if err != nil {
		return err
	}
	input, err := action.Compose(c.Values())
	if err == nil {
		err = action.Validate(input)
	}
	if err != nil {
		return err
	}
	if a.DryRun {
		e, err := box.Plan(c, time.Now())
		if err != nil {
			return err
		}
		return printEntry(a, e, "would be "+string(e.State))
	}
	e, err := box.Add(ctx, c, time.Now())
	if err == nil && e.TokenID == "" {
		// The entry is safe. If the server is away, the first flush binds it.
		brief, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if id, unreachable := NewSender(a.Session()).TokenID(brief); unreachable == nil {
			e, err = box.Bind(ctx, c.Key, id)
		}
	}
	if err != nil {
		return err
	}
	if e.State == Queued {
		defer a.Printer().Chatter("nothing has changed on the server yet: 'calternal outbox flush' sends it")
	}
	return printEntry(a, e, string(e.State))
}
