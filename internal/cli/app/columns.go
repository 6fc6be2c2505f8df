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
// "runs": [...]}. A reply with other data may be a record that holds a list, so it is
// unwrapped only with --all, or with columns that it does not have itself.
func (a *App) unwrapList(result invoke.Result) json.RawMessage {
	if result.List.Items == nil || a.JSON || a.JQ != "" || !result.List.Wrapped && !a.All && a.Columns == "" {
		return result.JSON
	}
	page := gjson.ParseBytes(result.JSON)
	for column := range strings.SplitSeq(a.Columns, ",") {
		member, _, _ := strings.Cut(strings.TrimSpace(column), ".")
		// An item often has a member such as url or status, and so does its wrapper.
		if name := gjson.Escape(member); member != "" && page.Get(name).Exists() && !gjson.GetBytes(result.List.Items, "0."+name).Exists() {
			return result.JSON
		}
	}
	if !result.List.Wrapped && page.IsObject() && page.Get("id").Exists() {
		return result.JSON
	}
	return result.List.Items
}

// Streams reports whether the line's result is for PrintPages.
func (a *App) Streams(action *registry.Action) bool {
	return a.All && a.printer.Streams(action.Columns)
}

// PrintPages prints each page of a list as it arrives, and holds only that one.
func (a *App) PrintPages(ctx context.Context, action *registry.Action, call *invoke.Prepared) error {
	printed := false
	for page, err := range call.Pages(ctx) {
		if err == nil && page.Plan != nil {
			return a.printPlan(page.Plan)
		}
		if err == nil && action.Paged && !output.IsList(gjson.ParseBytes(page.JSON)) {
			err = failure.New(failure.Failed, "the server's reply to %s %s has no list of items", action.Area, action.Verb).
				WithHint("check that the server's version matches this client's")
		}
		// Some services leave the list out of an empty page.
		lacksList := !action.Paged && page.List.Items == nil && (printed || page.More || page.List.Wrapped)
		if err == nil && !page.Empty && !lacksList {
			err = a.printer.Result(a.unwrapList(page), action.Columns)
		}
		if err != nil {
			return incomplete(err, printed)
		}
		if printed = true; page.Truncated {
			a.WarnIfPartial(page, false)
		}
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
