package occurrences

import (
	"fmt"
	"time"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/server/service/alarm"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

// projection is the version of these shapes. Raising it expires every cursor,
// so that no reader mixes two kinds of them.
const projection = 1

// An item with one of these statuses has no active reminders.
const done, cancelled = "done", "cancelled"

// CalendarItem is all that a token learns of an occurrence or a Task.
type CalendarItem struct {
	EventID    string             `json:"eventId" doc:"The event's, the whole series' or the Task's ID"`
	InstanceID string             `json:"instanceId" doc:"The same after the occurrence moves, and from any zone; the eventId if it does not recur"`
	Version    string             `json:"version" doc:"Opaque; a series has one for all its occurrences"`
	Label      string             `json:"label" doc:"The first 200 characters of the title"`
	Status     string             `json:"status" enum:"confirmed,tentative,cancelled,open,done" doc:"Tasks are open or done"`
	Archived   bool               `json:"archived" doc:"Its calendar is archived"`
	Timing     CalendarTiming     `json:"timing" doc:"When it happens"`
	Original   *CalendarTiming    `json:"originalTiming,omitempty" doc:"Where its series would put it"`
	Recurrence string             `json:"recurrence,omitempty" enum:"wall_clock,absolute,floating" doc:"What a series keeps to: its zone's clocks, UTC, or the query's zone"`
	Provenance CalendarProvenance `json:"provenance"`
	Reminders  []CalendarReminder `json:"reminders,omitempty"`
}

// CalendarTiming is one of three shapes, which Kind tells apart.
type CalendarTiming struct {
	Kind          string `json:"kind" enum:"all_day,timed,unscheduled"`
	StartDate     string `json:"startDate,omitempty" doc:"If all_day; inclusive"`
	EndDate       string `json:"endDate,omitempty" doc:"If all_day; exclusive"`
	StartDateTime string `json:"startDateTime,omitempty" doc:"If timed; with the offset that timeZone has then"`
	EndDateTime   string `json:"endDateTime,omitempty" doc:"If timed; exclusive"`
	TimeZone      string `json:"timeZone,omitempty" doc:"The event's zone, or the query's for what has none"`
}

// CalendarProvenance says where an item and its time come from.
type CalendarProvenance struct {
	Source     string `json:"source" enum:"event,subscription,task"`
	Schedule   string `json:"schedule" enum:"source_event,recurrence_rule,recurrence_date,override,task_due,none" doc:"What decided timing"`
	CalendarID string `json:"calendarId,omitempty"`
}

// CalendarReminder is a reminder of an item. It never affects the item's timing or order.
type CalendarReminder struct {
	ReminderID string                     `json:"reminderId"`
	TriggerAt  string                     `json:"triggerAt"`
	Offset     string                     `json:"offset,omitempty" doc:"Before the start; after it, with a minus sign"`
	Status     string                     `json:"status" enum:"pending,elapsed,inactive" doc:"By the clock; provenance.delivery says whether it fired"`
	Provenance CalendarReminderProvenance `json:"provenance"`
}

// CalendarReminderProvenance says where a reminder and its time come from.
type CalendarReminderProvenance struct {
	Source   string                    `json:"source" enum:"event,override,task" doc:"What it is set on"`
	Schedule string                    `json:"schedule" enum:"reminder_policy,fixed_time" doc:"Whether triggerAt is derived from the start"`
	Delivery *CalendarReminderDelivery `json:"delivery,omitempty" doc:"Present once the server has fired it"`
}

// CalendarReminderDelivery is the server's record of firing a reminder. It names no receiver.
type CalendarReminderDelivery struct {
	DeliveryID string `json:"deliveryId"`
	FiredAt    string `json:"firedAt" doc:"Later than triggerAt if the server was down"`
}

func label(title string) string { return fmt.Sprintf("%.200s", title) }

func allDay(start, end dates.Date, zone *time.Location) CalendarTiming {
	return CalendarTiming{Kind: "all_day", StartDate: start.String(), EndDate: end.String(), TimeZone: zone.String()}
}

func timed(start, end time.Time, zone *time.Location) CalendarTiming {
	return CalendarTiming{Kind: "timed", StartDateTime: instant(start, zone), EndDateTime: instant(end, zone), TimeZone: zone.String()}
}

func instant(t time.Time, zone *time.Location) string { return dates.At(t.In(zone)).String() }

// remind adds a reminder that is set on source and goes off at trigger.
func (item *CalendarItem) remind(home *tree.Home, r alarm.Reminder, source string, trigger time.Time) error {
	shown := CalendarReminder{ReminderID: item.InstanceID + "_" + r.Text, TriggerAt: dates.At(trigger).String(), Status: "pending",
		Provenance: CalendarReminderProvenance{Source: source, Schedule: "fixed_time"}}
	if r.IsOffset() {
		shown.Offset, shown.Provenance.Schedule = r.Text, "reminder_policy"
	}
	if item.Status == done || item.Status == cancelled || item.Archived {
		shown.Status = "inactive"
	} else if trigger.Before(home.Tx.Now()) {
		shown.Status = "elapsed"
	}
	record, err := alarm.RecordOf(home, item.EventID, r, trigger)
	if record != nil {
		shown.Provenance.Delivery = &CalendarReminderDelivery{DeliveryID: record.ID, FiredAt: instant(record.FiredAt, trigger.Location())}
	}
	item.Reminders = append(item.Reminders, shown)
	return err
}
