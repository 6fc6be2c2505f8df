// Package composer reads one line of text as a Task or an event.
//
// It stores nothing: its results are inputs for the routes that do. Every word
// that is not read as a detail stays in the title, and quoted text is literal. A
// line is refused if it has two readings, or if what is left of it still speaks of a day,
// a time or a repeat. Times come back resolved, with their zone.
package composer

import (
	"net/http"

	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/format/when"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/preferences"
)

const literalHelp = "Nothing is saved. Text in double quotes is kept as it is."

// Area returns the Composer's route.
func Area() api.Area {
	return api.Area{Name: "composer", Help: "One line of text to a Task or an event", Routes: []api.Route{
		api.JSON(api.Op{ID: "parse_composer", Verb: "parse", Method: http.MethodPost, Path: "/api/v1/composer/parse",
			Help:        "Read a line of text as a Task or an event",
			Description: "A line with an end, a length or a repeat is an event. The result is a body for create_task or create_event. " + literalHelp}, parse),
	}}
}

// Tasks returns the route that the Composer adds to the tasks area.
func Tasks() api.Area {
	return api.Area{Name: "tasks", Routes: []api.Route{
		api.JSON(api.Op{ID: "parse_task", Verb: "parse", Method: http.MethodPost, Path: "/api/v1/tasks/parse",
			Help: "Read a line of text as a Task", Description: "The result is a body for create_task. " + literalHelp}, parseTask),
	}}
}

// Line is the text to read.
type Line struct {
	Text string `json:"text" minLength:"1" maxLength:"1000" doc:"A title and its details" example:"Buy nails tomorrow 5pm #home/shed !high remind 15m"`
	TZ   string `json:"tz,omitempty" maxLength:"100" doc:"The zone of its days and times; the Home's by default"`
}

// Composed is what a line was read as.
type Composed struct {
	Kind  string       `json:"kind" enum:"task,event"`
	When  string       `json:"when,omitempty" doc:"The due time or the start, spelled out with its zone"`
	Task  *ParsedTask  `json:"task,omitempty" doc:"A body for create_task"`
	Event *ParsedEvent `json:"event,omitempty" doc:"A body for create_event"`
}

type parseInput struct {
	Body struct {
		Line
		Kind  string `json:"kind,omitempty" enum:"task,event" doc:"What to read it as; by default the text decides"`
		Start string `json:"start,omitempty" maxLength:"100" doc:"The start or due time, for a text that gives no day or time"`
	}
}

func parse(c *api.Call, in *parseInput) (Composed, error) {
	return in.Body.read(c, in.Body.Kind, in.Body.Start)
}

func parseTask(c *api.Call, in *struct{ Body Line }) (*ParsedTask, error) {
	composed, err := in.Body.read(c, "task", "")
	return composed.Task, err
}

func (in Line) read(c *api.Call, kind, start string) (Composed, error) {
	loc, err := preferences.Zone(c.Home, in.TZ)
	if err != nil {
		return Composed{}, err
	}
	now := c.Tx.Now().In(loc)
	if start == "" {
		return compose(in.Text, kind, when.Timing{Now: now})
	}
	moment, err := dates.Parse(start, now, loc)
	if err != nil {
		return Composed{}, fault.Invalidf("start: %v", err)
	}
	return compose(in.Text, kind, when.Starting(moment, now))
}
