package app

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

// CheckColumns refuses a --columns that the action's result cannot have.
func (a *App) CheckColumns(action *registry.Action) error {
	if action.ResponseEncoding != registry.EncodingJSON {
		return nil
	}
	return a.printer.Expect([]json.RawMessage{action.OutputSchema})
}

// ColumnsOf returns a PreRunE that refuses a misspelt --columns before anything
// is sent. It is for a command that prints the results of actions without Show,
// and adds the given fields to them.
func (a *App) ColumnsOf(actions []string, added ...string) func(*cobra.Command, []string) error {
	return func(*cobra.Command, []string) error {
		if a.Columns == "" {
			return nil
		}
		var schemas []json.RawMessage
		for _, id := range actions {
			action, err := a.Action(id)
			if err != nil {
				return err
			}
			schemas = append(schemas, action.OutputSchema)
		}
		return a.printer.Expect(schemas, added...)
	}
}

// unwrapList takes another service's list out of a wrapper such as {"total": 2,
// "runs": [...]}. A wrapper looks like a record that holds a list, so it is
// unwrapped only with --all, or with columns that the wrapper does not have.
func (a *App) unwrapList(action *registry.Action, result json.RawMessage) json.RawMessage {
	if !action.Linked || a.JSON || a.JQ != "" || !a.All && a.Columns == "" {
		return result
	}
	page := gjson.ParseBytes(result)
	_, list, ok := invoke.SoleList(page)
	for column := range strings.SplitSeq(a.Columns, ",") {
		member, _, _ := strings.Cut(strings.TrimSpace(column), ".")
		ok = ok && (member == "" || !page.Get(gjson.Escape(member)).Exists())
	}
	if !ok || !page.IsObject() || page.Get("id").Exists() {
		return result
	}
	return json.RawMessage(list.Raw)
}

// Streams reports whether the line's result is for PrintPages.
func (a *App) Streams(action *registry.Action) bool {
	return a.All && (action.Paged || action.Linked) && a.printer.Streams(action.Columns)
}

// PrintPages prints each page of a list as it arrives, and holds only that one.
func (a *App) PrintPages(ctx context.Context, action *registry.Action, in registry.Input) error {
	printed := false
	for page, err := range a.Invoker().Pages(ctx, action, in) {
		if err == nil && page.Plan != nil {
			return a.printPlan(page.Plan)
		}
		if err == nil && action.Paged && !output.IsList(gjson.ParseBytes(page.JSON)) {
			err = failure.New(failure.Failed, "the server's reply to %s %s has no list of items", action.Area, action.Verb).
				WithHint("check that the server's version matches this client's")
		}
		if err == nil && !page.Empty {
			err = a.printer.Result(a.unwrapList(action, page.JSON), action.Columns)
		}
		if err != nil {
			return incomplete(err, printed)
		}
		printed = true
	}
	return nil
}

// incomplete adds to err that a list is incomplete, if part of it was printed.
func incomplete(err error, printed bool) error {
	if !printed {
		return err
	}
	partial := *failure.From(err)
	partial.Message = "the list that was printed is incomplete: " + partial.Message
	return &partial
}
