package action

import (
	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

const stdout = "-"

// checkOutput refuses, before anything is sent, an --output that cannot work.
func checkOutput(a *app.App, action *registry.Action, name string) error {
	switch {
	case name == "":
		return usage("--output is empty").WithHint("name a file, or - for stdout")
	case a.Printer().Shaped():
		return usage("--output saves the reply as it came, so --format and --columns do not apply").WithHint("redirect stdout instead: > FILE")
	case name == stdout && a.Printer().Machine():
		return usage("--output - leaves no room on stdout for --json or --jq").WithHint("name a file, or leave one of them out")
	case a.DryRun, action.ResponseEncoding == registry.EncodingEmpty:
		return nil
	case name != stdout:
		return a.CheckFile(name)
	case action.ResponseEncoding == registry.EncodingBase64 && output.IsTerminal(a.Stdout):
		return usage("bytes are not written to a terminal").WithHint("name a file, or pipe the output")
	}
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
	data, complete := []byte(result.JSON), result.NextCursor == "" && result.NextPage == nil
	if result.Content != nil {
		data, complete = result.Content.Bytes, result.Content.Complete
	}
	if err := a.WriteFile(name, data); err != nil {
		return invoke.Unusable(action, err)
	}
	a.WarnIfPartial(result, false)
	if !a.Printer().Machine() {
		if name != stdout {
			a.Printer().Chatter("wrote %d bytes to %s", len(data), name)
		}
		return nil
	}
	err := a.Printer().Value(struct {
		Output   string            `json:"output"`
		Bytes    int               `json:"bytes"`
		Headers  map[string]string `json:"headers,omitempty"`
		Complete bool              `json:"complete"`
	}{name, len(data), result.Headers, complete}, nil)
	if err != nil {
		return invoke.Unusable(action, err)
	}
	return nil
}
