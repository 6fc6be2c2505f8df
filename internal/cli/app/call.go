package app

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

// Action finds an action by its ID, name or alias.
func (a *App) Action(name string) (*registry.Action, error) {
	actions, err := a.Registry()
	if err != nil {
		return nil, err
	}
	return actions.Action(name)
}

// Session runs actions for a named command. It exists once a command runs.
func (a *App) Session() *invoke.Session { return a.session }

// Show runs an action as Session.Call does, and prints the result.
func (a *App) Show(ctx context.Context, id string, values registry.Values) error {
	_, err := a.ShowResult(ctx, id, values)
	return err
}

// ShowResult is like Show, and also returns the result.
func (a *App) ShowResult(ctx context.Context, id string, values registry.Values) (result invoke.Result, err error) {
	action, err := a.checkedAction(id)
	if err != nil {
		return result, err
	}
	if result, err = a.session.Call(ctx, id, values); err != nil {
		return result, err
	}
	return result, a.Print(action, result)
}

// checkedAction returns an action, after checking --columns against its result.
func (a *App) checkedAction(id string) (*registry.Action, error) {
	action, err := a.session.Action(id)
	if err != nil {
		return nil, err
	}
	return action, a.CheckColumns(action)
}

// SeesJSON reports whether the user gets a result's JSON, unfiltered.
func (a *App) SeesJSON() bool { return a.JSON && a.JQ == "" }

// RequireConfirm stops a named command whose effect cannot be undone.
func (a *App) RequireConfirm(effect string) error {
	if a.Confirm || a.DryRun {
		return nil
	}
	return failure.New(failure.ConfirmationRequired, "%s cannot be undone", effect).
		WithHint("add --confirm to do it, or --dry-run to see the plan")
}

// Print writes a result, or the request of a dry run. When the output does not
// show that there is more, it says so on stderr.
func (a *App) Print(action *registry.Action, result invoke.Result) (err error) {
	switch {
	case result.Plan != nil:
		return a.printPlan(result.Plan)
	case (action.ResponseEncoding.Enveloped() || result.Content != nil) && !a.printer.Machine():
		err = a.printContent(action, result)
	default:
		err = a.printer.Result(a.unwrapList(result), action.Columns)
	}
	if err != nil {
		return invoke.Unusable(action, err)
	}
	a.WarnIfPartial(result, a.SeesJSON())
	return nil
}

func (a *App) printPlan(plan *invoke.Request) error {
	if printer := a.printer.Unshaped(); printer.Machine() {
		return printer.Value(plan, nil)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s %s\n", plan.Method, plan.URI)
	for _, name := range slices.Sorted(maps.Keys(plan.Headers)) {
		fmt.Fprintf(&text, "%s: %s\n", name, plan.Headers[name])
	}
	switch body := gjson.ParseBytes(plan.Body).Str; {
	case plan.BodyEncoding == registry.EncodingText:
		fmt.Fprintf(&text, "\n%s\n", strings.TrimSuffix(body, "\n"))
	case plan.BodyEncoding == registry.EncodingBase64:
		fmt.Fprintf(&text, "\nbase64: %s\n", body)
	case len(plan.Body) > 0:
		fmt.Fprintf(&text, "\n%s", pretty.Pretty(plan.Body))
	}
	if err := WriteText(a.Stdout, text.String()); err != nil {
		return err
	}
	a.printer.Chatter("dry run: nothing was sent")
	return nil
}

// WriteText writes lines that may hold a registry's or a user's words, without
// any control sequence among them.
func WriteText(w io.Writer, text string) error {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = output.Clean(line)
	}
	_, err := io.WriteString(w, strings.Join(lines, "\n"))
	return err
}
