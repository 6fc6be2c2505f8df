package action

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/files"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/transfer"
)

// printStream shows a reply as it arrives. Only --json and --jq need a reply that has
// no records to be whole, and get its envelope.
func printStream(ctx context.Context, a *app.App, action *registry.Action, stream *invoke.Stream) error {
	p := a.Printer()
	switch passesThrough := stream.Kind == invoke.KindLargeJSON && a.SeesJSON() && !p.Shaped(); {
	case !p.Machine(), passesThrough:
		return saveStream(ctx, a, action, stream, stdout)
	case !stream.HasRecords():
		result, err := stream.Envelope()
		if err != nil {
			return err
		}
		return a.Print(action, result)
	}
	for record, err := range stream.Records() {
		if err != nil {
			return err
		}
		if err := p.Record(record.JSON, record.Event, record.ID); err != nil {
			return invoke.Unusable(action, err)
		}
	}
	a.WarnIfPartial(stream.Result, false)
	return nil
}

// saveStream copies a reply of any size to a file or to stdout.
func saveStream(ctx context.Context, a *app.App, action *registry.Action, stream *invoke.Stream, name string) error {
	result := stream.Result
	if result.Status == http.StatusAccepted && !action.Mutates && (name != stdout || stream.Kind == invoke.KindBytes) {
		return app.CheckSavable(result)
	}
	saved := transfer.Saved{Header: stream.Response.Header}
	var err error
	switch {
	case name != stdout || !output.IsTerminal(a.Stdout):
		saved, err = copyStream(ctx, a, stream, name)
	case stream.Kind == invoke.KindBytes:
		a.Printer().Notice("the bytes are not shown on a terminal: save them with --output FILE")
		return a.Printer().Value(result.Headers, nil)
	default:
		err = showLines(a, stream.Response.Body)
	}
	if local, ok := errors.AsType[*fs.PathError](err); ok && name != stdout {
		err = app.Unwritable(name, local.Err)
	}
	if err != nil && !failure.Is(err, failure.OutcomeUnknown) {
		return invoke.Unusable(action, err)
	} else if err != nil {
		return err
	}
	result.Content = &invoke.Content{Complete: true, RangeIgnored: stream.Ranged() && result.Status == http.StatusOK}
	return reportSaved(a, action, result, savedReply{name, saved.Bytes, invoke.SafeHeaders(saved.Header), !result.More})
}

// bar is the progress bar as an observer.
type bar struct{ *files.Progress }

func (bar) Done(transfer.Outcome) {}

func copyStream(ctx context.Context, a *app.App, stream *invoke.Stream, name string) (transfer.Saved, error) {
	// A bar would get in the way of the program that shows the records.
	progress := new(files.Progress)
	if name != stdout || !stream.HasRecords() {
		progress = files.NewProgress(a, name == stdout)
		defer progress.Stop()
	}
	client := transfer.Client{Patience: cmp.Or(a.TargetFlags.Timeout, transfer.DefaultPatience), Observer: bar{progress}}
	if name == stdout {
		return client.CopyReply(ctx, stream, a.Stdout)
	}
	return client.SaveReply(ctx, stream, name, a.Confirm)
}

// showLines prints each line on a terminal as it arrives, without control characters.
func showLines(a *app.App, body io.Reader) error {
	for lines := bufio.NewReaderSize(body, 1<<20); ; {
		line, err := lines.ReadSlice('\n')
		if err := a.WriteContent(line); err != nil {
			return err
		}
		if err == io.EOF {
			return nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}
