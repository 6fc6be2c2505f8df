package events

import (
	"math"
	"time"
)

// InstanceLayout is the form of an original start within an instance ID.
func (c *Content) InstanceLayout() string {
	if c.AllDay {
		return "20060102"
	}
	return "20060102T150405"
}

// InstanceID names an occurrence by its series and original start, so it stays
// the same when the occurrence moves, and from any zone.
func (e *Event) InstanceID(original time.Time) string {
	if !e.Recurs() {
		return e.ID
	}
	return e.ID + "_" + original.Format(e.InstanceLayout())
}

// Cancelled reports whether o will not happen, for whichever reason.
func (o Occurrence) Cancelled() bool {
	return o.Event.Status == Cancelled || o.Event.IsCancelled(o.Original()) || o.Details().Status == Cancelled
}

// Instances expands events one at a time, sharing one request's work budget.
type Instances struct{ expander }

// NewInstances returns Instances with all their budget left.
func NewInstances() Instances { return Instances{newExpander(workBudget)} }

// Of is like Range for the single event e, but also returns every cancelled
// occurrence, including the ExDates. It returns recurrence.ErrBudget once the
// budget is spent.
func (x Instances) Of(e Event, q Query) ([]Occurrence, error) {
	q.Cancelled = true
	c := collector{Query: q, expander: x.expander, from: q.From.Unix(), lower: math.MinInt64, upper: q.To.Unix()}
	if q.After != nil && q.After.Start >= c.from {
		c.lower = q.After.Start
	}
	whole := e
	whole.ExDates = nil
	if err := c.expand(&whole); err != nil {
		return nil, err
	}
	c.trim()
	for i := range c.found {
		c.found[i].Event = &e
	}
	return c.found, nil
}
