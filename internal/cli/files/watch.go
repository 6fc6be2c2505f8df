package files

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/sse"
	"github.com/calternal/calternal/internal/transfer"
)

// NewWatch returns the watch command.
func NewWatch(a *app.App) *cobra.Command {
	w := watcher{app: a}
	cmd := &cobra.Command{
		Use:   "watch [REMOTE]",
		Short: "Follow changes as they happen",
		Long: `Print a line for each change at or below REMOTE, or in your whole Home, until Ctrl-C.

After a lost connection it goes on where it was, with no gap and no repeat. With --json each line is an object, whose cursor --since takes.`,
		Example: `  calternal watch Projects
  calternal watch --jq 'select(.type == "added") | .path'
  calternal watch Projects --json --since CURSOR`,
		Args:              app.Args("[REMOTE]"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if w.cursor == "" && cmd.Flags().Changed("since") {
				return failure.New(failure.Usage, "--since is empty").WithHint("give a change's cursor, or leave out --since to start from now")
			}
			if len(args) > 0 {
				remote, err := transfer.ParseRemote(args[0])
				if err != nil {
					return err
				}
				w.folder = remote.Path
			}
			return w.run(cmd.Context(), a.Session())
		},
	}
	cmd.Flags().StringVar(&w.cursor, "since", "", "start after the change with this `CURSOR`, not from now")
	return cmd
}

type watcher struct {
	app    *app.App
	folder string
	// cursor moves past a change only once that has been printed.
	cursor string
	// heard counts the frames that have arrived, on all connections.
	heard int
}

// run fails at once if it cannot start. After that it waits out any outage.
func (w *watcher) run(ctx context.Context, session *invoke.Session) error {
	var backoff transfer.Backoff
	for {
		before := w.heard
		err := w.follow(ctx, session)
		if w.heard == 0 {
			return err
		}
		if ctx.Err() != nil || !failure.Is(err, failure.Unavailable) {
			w.app.Printer().Chatter("stopped at --since %s", output.ShellQuote(w.cursor))
			return err
		}
		if w.heard > before {
			backoff = transfer.Backoff{}
			w.app.Printer().Notice("%s; reconnecting", failure.From(err).Message)
		}
		_ = backoff.Wait(ctx) // The next attempt reports an interrupt.
	}
}

// follow prints what one connection brings, and returns why that ended.
func (w *watcher) follow(ctx context.Context, session *invoke.Session) error {
	values := registry.Values{}
	if w.folder != "" {
		values["folder"] = w.folder
	}
	if w.cursor != "" {
		values["Last-Event-ID"] = w.cursor
	}
	response, err := session.Open(ctx, "stream_changes", values, nil, 0)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if !strings.HasPrefix(response.Header.Get("Content-Type"), sse.MediaType) {
		return failure.New(failure.Unavailable, "the reply is not a stream of events").
			WithHint("a proxy may be answering in the server's place; check the server address and its path prefix")
	}
	if w.heard == 0 {
		w.greet(ctx, session)
	}
	for frames := sse.NewReader(response.Body); ; w.heard++ {
		frame, err := frames.Next()
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			// If it ended for good, the next attempt is told why.
			return failure.New(failure.Unavailable, "the stream of changes ended").WithHint("try again")
		}
		if err == nil && frame.Event == "change" {
			err = w.print(json.RawMessage(frame.Data))
		}
		if err != nil {
			return err
		}
		if frame.ID != "" {
			w.cursor = frame.ID
		}
	}
}

// greet points out a missing path, since a typo would look like a quiet folder.
func (w *watcher) greet(ctx context.Context, session *invoke.Session) {
	if w.folder != "" {
		if _, err := session.Call(ctx, "stat_file", registry.Values{"path": w.folder}); failure.Is(err, failure.NotFound) {
			w.app.Printer().Notice("%q does not exist now; watching for it", w.folder)
			return
		}
	}
	w.app.Printer().Chatter("watching /%s; Ctrl-C stops", w.folder)
}

func (w *watcher) print(document json.RawMessage) error {
	if w.app.Printer().Machine() {
		return w.app.Printer().Result(document, nil)
	}
	var change struct {
		Type    string    `json:"type"`
		Kind    string    `json:"kind"`
		ID      string    `json:"id"`
		Path    string    `json:"path"`
		OldPath string    `json:"old_path"`
		At      time.Time `json:"at"`
	}
	if err := json.Unmarshal(document, &change); err != nil {
		return failure.New(failure.Failed, "the server sent a change of an unexpected shape: %w", err).
			WithHint("check that the server's version matches this client's")
	}
	var slash string
	if change.Kind == "folder" {
		slash = "/"
	}
	place := change.Path + slash
	if change.Path == "" {
		place = "(" + change.Kind + " " + change.ID + ")"
	} else if change.OldPath != "" {
		place = change.OldPath + slash + " -> " + place
	}
	line := fmt.Sprintf("%s  %-7s  %s", change.At.Local().Format(time.DateTime), change.Type, place)
	_, err := fmt.Fprintln(w.app.Stdout, output.Clean(line))
	return err
}
