package calendar

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/registry"
)

const (
	onUsage        = "only the occurrence on this `DAY`, not the whole series"
	followingUsage = "with --on, that occurrence and all later ones"
)

func newEdit(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "edit EVENT",
		Short: "Change or move an event, an occurrence or a series",
		Long: "Change the fields of an event that you name. " + nameHelp + `

A new day keeps the time, a new time keeps the day, and both keep the length. With --following, the series ends there and a new one takes over.`,
		Example: `  calternal calendar edit dentist --start friday
  calternal calendar edit yoga --on tuesday --start 8pm
  calternal calendar edit yoga --on 2027-03-02 --following --location 'Studio 2'`,
		PreRunE: a.ColumnsOf([]string{"update_event"}),
	}
	t := newTarget(cmd, onUsage)
	cmd.Flags().BoolVar(&t.following, "following", false, followingUsage)
	flags := newEventFlags(cmd, "the new `START`: a day, a time or both")
	app.FieldFlag(cmd, flags.fields, "title", "the new `TITLE`")
	allDay := cmd.Flags().Bool("all-day", false, "make it last all day")
	drop := cmd.Flags().Bool("drop-exceptions", false, "drop the cancelled and changed occurrences that the series no longer has")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("all-day") {
			flags.fields["all_day"] = *allDay
		}
		if len(flags.fields)+len(flags.reminders) == 0 {
			return failure.New(failure.Usage, "nothing to change").WithHint("give a flag such as --start; see 'calternal calendar edit --help'")
		}
		f, values, err := t.resolve(cmd.Context(), a, args[0])
		if err != nil {
			return err
		}
		if flags.copyTo(values); *drop {
			values["drop_exceptions"] = true
		}
		if start, moves := values["start"].(string); moves && f.hasBegun() && !dates.IsClock(start) {
			return failure.New(failure.InvalidInput, "%q began on %s, and a new day for the series would lose its past", f.Title, dates.Readable(f.Start)).
				WithHint("add --on DAY to move one occurrence, and --following to move the later ones too")
		}
		if start, moves := values["start"].(string); *allDay || clockOf(f.shown().Start) == "" && (!moves || isDay(start)) {
			includeLastDay(values)
		}
		// A series is shown in its own zone, so that is the zone of its new times.
		if values["scope"] != "series" || !f.Recurring || t.query["tz"] != nil {
			values["input_tz"] = f.ViewerTZ
		}
		return write(cmd.Context(), a, "update_event", values, func(e event) string {
			return "changed " + reread(cmd.Context(), a, f, e, t.following).describe()
		})
	}
	return cmd
}

// hasBegun reports whether f means a whole series whose first occurrence is past.
func (f found) hasBegun() bool {
	return f.Recurring && !f.Named && (f.Occurrence == nil || dayNumber(f.Occurrence.OriginalStart) > dayNumber(f.Start))
}

// reread returns the changed event e as f showed it: one occurrence, in the viewer's zone.
// If that cannot be read, the change was still made, and e is returned.
func reread(ctx context.Context, a *app.App, f found, e event, following bool) event {
	id := e.ID
	if f.Named && !following {
		id = f.Occurrence.InstanceID
	}
	now, err := (&target{query: registry.Values{"tz": f.ViewerTZ}}).find(ctx, a, id)
	if err != nil {
		return e
	}
	return now.shown()
}

func newCancel(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "cancel EVENT",
		Short:   "Cancel an event, an occurrence or a series",
		Long:    "Cancel an event. " + nameHelp + " 'calendar restore' brings it back by the ID that this prints.",
		Example: "  calternal calendar cancel dentist\n  calternal calendar cancel yoga --on tuesday\n  calternal calendar cancel yoga --on 2027-03-02 --following",
		PreRunE: a.ColumnsOf([]string{"trash_event"}),
	}
	t := newTarget(cmd, onUsage)
	cmd.Flags().BoolVar(&t.following, "following", false, followingUsage)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		f, values, err := t.resolve(cmd.Context(), a, args[0])
		if err != nil {
			return err
		}
		return write(cmd.Context(), a, "trash_event", values, func(e event) string {
			if !t.following {
				e = f.shown()
			}
			e.Location, e.Reminders = "", nil
			return "cancelled " + e.describe()
		})
	}
	return cmd
}

func newRestore(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:     "restore ID",
		Short:   "Bring back what was cancelled",
		Long:    "Bring back an event, an occurrence or a series, by the ID that 'calendar cancel' printed.",
		Example: "  calternal calendar restore e7c2kq4xw5hrb3zm",
		Args:    app.Args("ID"),
		PreRunE: a.ColumnsOf([]string{"restore_event"}),
		RunE: func(cmd *cobra.Command, args []string) error {
			f, values, err := (&target{query: registry.Values{}}).resolve(cmd.Context(), a, args[0])
			if err != nil {
				return err
			}
			delete(values, "scope")
			return write(cmd.Context(), a, "restore_event", values, func(event) string { return "restored " + f.shown().describe() })
		},
	}
}
