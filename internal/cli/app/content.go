package app

import (
	"fmt"
	"net/http"

	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

// printContent shows a reply that is not JSON and was read whole. A pipe gets it exactly,
// and a terminal without its control characters.
func (a *App) printContent(action *registry.Action, result invoke.Result) error {
	if result.Status == http.StatusAccepted && action.ResponseEncoding == registry.EncodingBase64 && !action.Mutates {
		return CheckSavable(result)
	}
	if result.Empty {
		a.printer.Notice("the server answered %d %s, with no body", result.Status, http.StatusText(result.Status))
		return nil
	}
	return a.WriteContent(result.Content.Bytes)
}

// WriteContent writes to stdout exactly, unless it is a terminal.
func (a *App) WriteContent(data []byte) (err error) {
	if output.IsTerminal(a.Stdout) && len(data) > 0 {
		text := output.Clean(string(data))
		if text[len(text)-1] != '\n' {
			text += "\n"
		}
		data = []byte(text)
	}
	if _, err := a.Stdout.Write(data); err != nil {
		return fmt.Errorf("cannot write the result: %w", err)
	}
	return nil
}

// CheckSavable refuses a result whose body is truncated or not ready, since a
// saved file would look complete.
func CheckSavable(result invoke.Result) error {
	switch content := result.Content; {
	case result.Status == http.StatusAccepted:
		return failure.New(failure.Unavailable, "the server answered 202 Accepted: the content is not ready, and nothing was written").
			WithHint("ask again later")
	case content != nil && content.Cut && !content.Part:
		return failure.New(failure.Failed, "the body is larger than the %d KiB that an action returns, so nothing was written", invoke.MaxContent>>10).
			WithHint("leave out --all; --output takes a reply of any size")
	}
	return nil
}

// WarnIfPartial says on stderr why a result is not all that was asked for. With
// seesJSON, it leaves out what the JSON already shows.
func (a *App) WarnIfPartial(result invoke.Result, seesJSON bool) {
	content := result.Content
	if result.Status == http.StatusAccepted && (!seesJSON || content == nil && !result.Empty) {
		a.printer.Notice("the server answered 202 Accepted: the work is not finished yet")
	}
	// Each service says this in its own way, some in a header, so JSON is no exception.
	switch {
	case result.Truncated:
		a.printer.Notice("the list stops at the number of items that you asked for; there may be more")
		return
	case result.More:
		a.printer.Notice("there are more results: add --all")
	case result.MayHaveMore:
		a.printer.Notice("there may be more results: add --all")
	}
	if seesJSON {
		return
	}
	if result.NextCursor != "" {
		a.printer.Notice("there are more results: add --all, or go on with --%s=%s", result.CursorField, output.ShellQuote(result.NextCursor))
	}
	if content == nil {
		return
	}
	if content.RangeIgnored {
		a.printer.Notice("the server sent the content from its start, not the range; it may have changed")
	}
	switch {
	case content.Cut && content.Part:
		a.printer.Notice("the result is incomplete: it stops after %d bytes, the limit of one call; ask again from there", len(content.Bytes))
	case content.Cut:
		a.printer.Notice("the result is incomplete: it stops after %d bytes, the limit of one call; --output has none", len(content.Bytes))
	case !content.Complete:
		a.printer.Chatter("the poll ended; later events need another")
	}
}
