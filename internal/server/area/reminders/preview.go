package reminders

import (
	"slices"
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/service/alarm"
	"github.com/calternal/calternal/internal/server/service/preferences"
)

// ReminderPreview says when reminders would fire.
type ReminderPreview struct {
	At     string              `json:"at" doc:"The date or time, as it was understood"`
	AllDay bool                `json:"all_day"`
	TZ     string              `json:"tz"`
	Items  []PreviewedReminder `json:"items" doc:"Earliest first"`
}

// PreviewedReminder is one reminder with its time.
type PreviewedReminder struct {
	Reminder string    `json:"reminder"`
	FiresAt  time.Time `json:"fires_at" doc:"With the offset that tz has then"`
	Past     bool      `json:"past" doc:"That time has gone by"`
}

func preview(c *api.Call, in *struct {
	Body struct {
		At        string   `json:"at" minLength:"1" maxLength:"100" doc:"When the Task is due or the event starts; a date for all day" example:"2027-03-28T09:00"`
		Reminders []string `json:"reminders" minItems:"1" maxItems:"20" doc:"Offsets before it, such as 15m or 1d, or times" example:"[\"1d\"]"`
		TZ        string   `json:"tz,omitempty" doc:"A zone's name; the Home's by default"`
	}
}) (shown ReminderPreview, err error) {
	loc, err := preferences.Zone(c.Home, in.Body.TZ)
	if err != nil {
		return shown, err
	}
	anchor, err := alarm.ParseMoment(in.Body.At, c.Tx.Now(), loc)
	if err != nil {
		return shown, err
	}
	reminders, err := alarm.ParseAll(in.Body.Reminders, c.Tx.Now(), loc)
	if err != nil {
		return shown, err
	}
	shown = ReminderPreview{At: alarm.Format(anchor, loc), AllDay: anchor.AllDay, TZ: loc.String()}
	for _, r := range reminders {
		at := r.Fires(anchor, loc)
		shown.Items = append(shown.Items, PreviewedReminder{Reminder: r.Text, FiresAt: at, Past: at.Before(c.Tx.Now())})
	}
	slices.SortStableFunc(shown.Items, func(a, b PreviewedReminder) int { return a.FiresAt.Compare(b.FiresAt) })
	return shown, nil
}
