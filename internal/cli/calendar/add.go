package calendar

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

func newAdd(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add TEXT...",
		Short: "Add an event from one line of text",
		Long: `Add an event. Its day, time, end, repeat, place and reminders are read out of the text, and the rest is the title.

A flag replaces what the text says about its field. With --literal the whole text is the title, which is what a script should use for text that it did not write.`,
		Example: `  calternal calendar add 'Dentist tomorrow 9am'
  calternal calendar add Yoga every tuesday 7pm for 6 weeks --remind 1h
  calternal calendar add --literal 'Friday prayers' --start 2027-03-05T13:00 --end 45m`,
		Args:    app.AtLeast("TEXT"),
		PreRunE: a.ColumnsOf([]string{"create_event"}),
	}
	flags := newEventFlags(cmd, "the `START`, a date or a time, if the text has none")
	app.FieldFlag(cmd, flags.fields, "tz", "read the text in this `ZONE`, not the Home's")
	literal := cmd.Flags().Bool("literal", false, "take the whole text as the title")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		text := strings.Join(args, " ")
		values := registry.Values{"title": text}
		if !*literal {
			if err := parse(cmd.Context(), a, text, flags.fields, values); err != nil {
				return err
			}
		} else if flags.fields["start"] == nil {
			return app.Missing(cmd, "--start")
		}
		if flags.copyTo(values); isDay(startOf(values)) {
			includeLastDay(values)
		}
		return write(cmd.Context(), a, "create_event", values, func(e event) string { return "added " + e.describe() })
	}
	return cmd
}

// startOf returns the start that a flag or the text gave.
func startOf(values registry.Values) string {
	if parsed, ok := values["start"].(json.RawMessage); ok {
		return strings.Trim(string(parsed), `"`)
	}
	start, _ := values["start"].(string)
	return start
}

// parse puts what text says into values.
func parse(ctx context.Context, a *app.App, text string, flags, values registry.Values) error {
	if err := a.Session().WillWrite(ctx); err != nil {
		return err
	}
	input := registry.Values{"text": text, "kind": "event"}
	for _, name := range [...]string{"tz", "start"} {
		if value, ok := flags[name]; ok {
			input[name] = value
		}
	}
	parsed, err := invoke.Get[struct {
		Event map[string]json.RawMessage `json:"event"`
	}](ctx, a.Session(), "parse_composer", input)
	for name, value := range parsed.Event {
		values[name] = value
	}
	// The result has the start that was given, or its repeat's first day.
	delete(flags, "start")
	return app.OfferLiteral(err)
}
