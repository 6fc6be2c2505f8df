package app

import (
	"context"
	"encoding/json"
	"strconv"

	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

// Counting parses a flag's number. pflag's own integers would read 010 as 8.
func Counting(number *int) func(string) error {
	return func(text string) (err error) {
		if *number, err = strconv.Atoi(text); err != nil || *number < 1 {
			return failure.New(failure.Usage, "give a whole number, 1 or more")
		}
		return nil
	}
}

// Listing is the result of a command that lists everything, or up to --limit.
type Listing struct {
	// Items are as the server wrote them.
	Items []json.RawMessage `json:"items"`
	// Truncated says that Limit left some out.
	Truncated bool `json:"truncated"`
	// Limit is 0 for none.
	Limit int `json:"-"`
}

// Add appends the items of a paged action. It reads one past the limit, to
// learn whether there are more.
func (l *Listing) Add(ctx context.Context, session *invoke.Session, action string, values registry.Values) error {
	const largestPage = 1000
	if values["limit"] = largestPage; l.Limit > 0 && l.Limit < largestPage {
		values["limit"] = l.Limit + 1
	}
	if l.Items == nil {
		l.Items = []json.RawMessage{}
	}
	for item, err := range invoke.Items[json.RawMessage](ctx, session, action, values) {
		if err != nil {
			return err
		}
		if l.Truncated = l.Limit > 0 && len(l.Items) == l.Limit; l.Truncated {
			break
		}
		l.Items = append(l.Items, item)
	}
	return nil
}

// Print writes the items: through table for a person at a terminal, and
// otherwise as they are, with these columns.
func (l *Listing) Print(a *App, columns []string, table func(*output.Printer, []json.RawMessage) error) (err error) {
	if p := a.Printer(); p.Machine() || !output.IsTerminal(a.Stdout) {
		err = p.Value(l, columns)
	} else {
		err = table(p, l.Items)
	}
	if err == nil {
		l.NoteMore(a)
	}
	return err
}

// NoteMore says that items were left out, unless the output has shown it.
func (l *Listing) NoteMore(a *App) {
	if l.Truncated && (!a.JSON || a.JQ != "") {
		a.Printer().Notice("there are more results: raise --limit, or leave it out")
	}
}
