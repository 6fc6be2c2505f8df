package tasks

import (
	"context"
	"encoding/json"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

func newAdd(a *app.App) *cobra.Command {
	var literal bool
	var tags, reminders []string
	flags := registry.Values{}
	cmd := &cobra.Command{
		Use:   "add TEXT...",
		Short: "Add a Task from one line of text",
		Long: `Add a Task. A date, a time, a repeat, a !priority and #tags are read out of the text, and the rest is the title. Quote the text, since a shell takes # and ! for its own.

A flag replaces what the text says about its field. With --literal the whole text is the title, which is what a script should use for text that it did not write.`,
		Example: `  calternal task add 'Pay the rent tomorrow 9am !high #home'
  calternal task add 'Take out the bins every tuesday 7pm'
  calternal task add Renew the passport --due 2027-03-04 --remind 1w --tag travel
  calternal task add --literal 'Read "Friday" again' --json`,
		Args:    app.AtLeast("TEXT"),
		PreRunE: a.ColumnsOf([]string{"create_task"}),
		RunE: func(cmd *cobra.Command, args []string) error {
			if tags != nil {
				flags["tags"] = tags
			}
			if reminders != nil {
				flags["reminders"] = reminders
			}
			return add(cmd.Context(), a, strings.Join(args, " "), literal, flags)
		},
	}
	app.FieldFlag(cmd, flags, "due", "the due `DATE` or time: 2027-03-04, 2027-03-04T09:00 or 'friday 5pm'")
	app.FieldFlag(cmd, flags, "repeat", "how it repeats, as `WORDS` such as 'every 3 days after completion' or an RRULE")
	priorityFlag(cmd, flags, "the `PRIORITY`: none, low, medium or high")
	cmd.Flags().StringArrayVar(&tags, "tag", nil, "a `TAG`, such as home/garden (repeatable)")
	app.CompleteFlag(cmd, "tag", complete.List("list_tags", nil, "tag"))
	cmd.Flags().StringArrayVar(&reminders, "remind", nil, "remind at `WHEN`: an offset before due, such as 15m, or a time (repeatable)")
	app.FieldFlag(cmd, flags, "notes", "more `TEXT` about it")
	app.FieldFlag(cmd, flags, "tz", "read times in `ZONE` instead of the Home's")
	cmd.Flags().BoolVar(&literal, "literal", false, "take the whole text as the title")
	return cmd
}

func add(ctx context.Context, a *app.App, text string, literal bool, flags registry.Values) error {
	if strings.TrimSpace(text) == "" {
		return failure.New(failure.Usage, "a Task needs a title").WithHint("say what there is to do")
	}
	values := registry.Values{"title": text}
	if !literal {
		if err := parse(ctx, a, text, flags, values); err != nil {
			return err
		}
	}
	maps.Copy(values, flags)
	if _, replaced := flags["repeat"]; replaced {
		delete(values, "rrule")
		delete(values, "from_completion")
	}
	return write(ctx, a, "added", "create_task", values)
}

// parse puts what text says into values.
func parse(ctx context.Context, a *app.App, text string, flags, values registry.Values) error {
	if err := a.Session().WillWrite(ctx); err != nil {
		return err
	}
	input := registry.Values{"text": text}
	if tz, ok := flags["tz"]; ok {
		input["tz"] = tz
	}
	parsed, err := invoke.Get[map[string]json.RawMessage](ctx, a.Session(), "parse_task", input)
	for _, name := range []string{"title", "due", "rrule", "from_completion", "priority", "tags", "reminders"} {
		if value, ok := parsed[name]; ok {
			values[name] = value
		}
	}
	return app.OfferLiteral(err)
}
