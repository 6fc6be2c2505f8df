package action

import (
	"context"
	"net/http"
	"slices"

	"github.com/spf13/pflag"
	"github.com/tidwall/pretty"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

const stdout = "-"

// heldToSave is the size of the largest JSON document that --output checks, and looks
// at for further pages, before it writes. A larger one is written as it arrives.
const heldToSave = 2 << 20

// replyFlags say how much of a reply is wanted, and where it goes.
type replyFlags struct {
	output    string
	hasOutput bool
	// verbatim prints JSON as JSON, where an action would make a table of it.
	verbatim bool
	maxItems int
}

func (f *replyFlags) bind(flags *pflag.FlagSet, action *registry.Action) {
	flags.Func("output", "write the reply's bytes to `FILE`; - is stdout", func(name string) error {
		f.output, f.hasOutput = name, true
		return nil
	})
	// The name is not reserved, so an action's own field keeps it.
	name := "max-items"
	if action != nil && slices.ContainsFunc(action.Fields, func(field registry.Field) bool { return field.Flag == name }) {
		name = "all-max-items"
	}
	if action == nil || invoke.HasPages(action) {
		flags.Func(name, "read pages as --all does, but stop after `N` items", app.PositiveInt(&f.maxItems))
	}
}

// check refuses, before anything is read or sent, a way of showing the reply that
// cannot work.
func (f *replyFlags) check(a *app.App, action *registry.Action) error {
	if a.All = a.All || f.maxItems > 0; a.All {
		if err := invoke.CheckPages(action); err != nil {
			return err
		}
	}
	switch name := f.output; {
	case !f.hasOutput:
		return a.CheckColumns(action)
	case name == "":
		return usage("--output is empty").WithHint("name a file, or - for stdout")
	case a.Printer().Shaped():
		return usage("--output saves the reply as it came, so --format and --columns do not apply").WithHint("redirect stdout instead: > FILE")
	case name == stdout && a.Printer().Machine():
		return usage("--output - leaves no room on stdout for --json or --jq").WithHint("name a file, or leave one of them out")
	case a.DryRun, action.ResponseEncoding == registry.EncodingEmpty && !action.Foreign():
		return nil
	case name != stdout:
		return a.CheckFile(name)
	case action.ResponseEncoding == registry.EncodingBase64 && output.IsTerminal(a.Stdout):
		return usage("bytes are not written to a terminal").WithHint("name a file, or pipe the output")
	}
	return nil
}

// deliver sends a call, and prints or saves its reply.
func (f *replyFlags) deliver(ctx context.Context, a *app.App, action *registry.Action, call *invoke.Prepared) error {
	call.MaxResult, call.MaxItems = invoke.MaxHeld, int64(f.maxItems)
	if a.Streams(action) {
		return a.PrintPages(ctx, action, call)
	}
	result, stream, err := f.fetch(ctx, a, call)
	switch {
	case err != nil:
		return err
	case stream != nil:
		defer stream.Close()
		if f.hasOutput {
			return saveStream(ctx, a, action, stream, f.output)
		}
		return printStream(ctx, a, action, stream)
	case f.verbatim && !f.hasOutput && result.Plan == nil:
		err = printVerbatim(a, action, result)
	case f.hasOutput:
		err = save(a, action, result, f.output)
	default:
		err = a.Print(action, result)
	}
	if err != nil {
		return err
	}
	return invoke.Shortfall(action, result)
}

func (f *replyFlags) fetch(ctx context.Context, a *app.App, call *invoke.Prepared) (invoke.Result, *invoke.Stream, error) {
	if a.All {
		result, err := call.All(ctx)
		return result, nil, err
	}
	options := invoke.StartOptions{Hold: invoke.MaxHeld, Impatient: a.TargetFlags.Timeout > 0}
	if f.hasOutput || f.verbatim && !a.Printer().Terminal() {
		options.Hold, options.Exact = heldToSave, true
	}
	return call.Start(ctx, options)
}

// printVerbatim gives a pipe the reply's own bytes, and a terminal indented JSON.
func printVerbatim(a *app.App, action *registry.Action, result invoke.Result) error {
	data := []byte(result.JSON)
	switch {
	case result.Content != nil:
		return save(a, action, result, stdout)
	case result.Empty:
		a.Printer().Chatter("the server answered %d %s, with no body", result.Status, http.StatusText(result.Status))
		data = nil
	case a.Printer().Terminal():
		data = pretty.Pretty(data)
	}
	if err := a.WriteContent(data); err != nil {
		return invoke.Unusable(action, err)
	}
	a.WarnIfPartial(result, false)
	return nil
}

// save writes the result's decoded bytes, or its JSON, to --output.
func save(a *app.App, action *registry.Action, result invoke.Result, name string) error {
	if result.Plan != nil {
		return a.Print(action, result)
	}
	// A write that was accepted has succeeded, and its reply is its result.
	if err := app.CheckSavable(result); err != nil && (result.Content != nil || !action.Mutates) {
		return invoke.Unusable(action, err)
	}
	if result.Empty {
		a.Printer().Notice("the reply has no body, so nothing was written")
		if name == stdout || action.ResponseEncoding.Enveloped() && !a.Printer().Machine() {
			return nil
		}
		return a.Print(action, result)
	}
	data, complete := []byte(result.JSON), result.NextCursor == "" && !result.More && !result.Truncated
	if result.Content != nil {
		data, complete = result.Content.Bytes, result.Content.Complete
	}
	if err := a.WriteFile(name, data); err != nil {
		return invoke.Unusable(action, err)
	}
	return reportSaved(a, action, result, savedReply{name, int64(len(data)), result.Headers, complete})
}

// savedReply is what --json prints for --output.
type savedReply struct {
	Output   string            `json:"output"`
	Bytes    int64             `json:"bytes"`
	Headers  map[string]string `json:"headers,omitempty"`
	Complete bool              `json:"complete"`
}

func reportSaved(a *app.App, action *registry.Action, result invoke.Result, saved savedReply) error {
	a.WarnIfPartial(result, false)
	if !a.Printer().Machine() || saved.Output == stdout {
		if saved.Output != stdout {
			a.Printer().Chatter("wrote %d bytes to %s", saved.Bytes, saved.Output)
		}
		return nil
	}
	if err := a.Printer().Value(saved, nil); err != nil {
		return invoke.Unusable(action, err)
	}
	return nil
}
