package files

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/sse"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/transfer"
)

// Watch returns the watch command.
func Watch() app.Command {
	return app.Command{Name: "watch", Summary: "Follow changes as they happen", Build: newWatch}
}

func newWatch(a *app.App) *cobra.Command {
	w := watcher{app: a}
	cmd := &cobra.Command{
		Use: "watch [REMOTE]",
		Long: `Print a line for each change at or below REMOTE, or in your whole Home, until Ctrl-C.

After a lost connection it goes on where it was, with no gap and no repeat. With --json each line is an object, whose cursor --since takes.`,
		Example: `  calternal watch Projects
  calternal watch --jq 'select(.type == "added") | .path'
  calternal watch Projects --json --since CURSOR`,
		Args:              app.Args("[REMOTE]"),
		ValidArgsFunction: complete.First(complete.Folders),
		PreRunE:           a.ColumnsOf([]string{"list_changes"}),
		RunE: func(cmd *cobra.Command, args []string) error {
			if w.Cursor == "" && cmd.Flags().Changed("since") {
				return failure.New(failure.Usage, "--since is empty").WithHint("give a change's cursor, or leave out --since to start from now")
			}
			if len(args) > 0 {
				remote, err := transfer.ParseRemote(args[0])
				if err != nil {
					return err
				}
				w.Folder = remote.Path
			}
			w.Session = a.Session()
			return w.run(cmd.Context())
		},
	}
	cmd.Flags().StringVar(&w.Cursor, "since", "", "start after the change with this `CURSOR`, not from now")
	return cmd
}

type watcher struct {
	app *app.App
	// The stream's cursor moves past a change only once that has been printed.
	transfer.ChangeStream
	started bool
}

// run fails at once if it cannot start. After that it waits out any outage.
func (w *watcher) run(ctx context.Context) error {
	return w.Follow(ctx, func(frame sse.Frame, _ bool) error { return w.take(ctx, frame) }, func(cause error, connected bool) error {
		switch {
		case !w.started:
			return cause
		case ctx.Err() != nil || !failure.Is(cause, failure.Unavailable):
			w.app.Printer().Chatter("stopped at --since %s", output.ShellQuote(w.Cursor))
			return cause
		case connected:
			w.app.Printer().Notice("%s; reconnecting", failure.From(cause).Message)
		}
		return nil
	})
}

func (w *watcher) take(ctx context.Context, frame sse.Frame) error {
	if !w.started {
		w.started = true
		w.announce(ctx)
	}
	if frame.Event == "change" {
		if err := w.print(json.RawMessage(frame.Data)); err != nil {
			return err
		}
	}
	w.Cursor = cmp.Or(frame.ID, w.Cursor)
	return nil
}

// announce says what is being watched. It warns of a missing path, since a typo
// would look like a quiet folder.
func (w *watcher) announce(ctx context.Context) {
	if w.Folder != "" {
		if _, err := w.Session.Call(ctx, "stat_file", registry.Values{"path": w.Folder}); failure.Is(err, failure.NotFound) {
			w.app.Printer().Notice("%q does not exist now; watching for it", w.Folder)
			return
		}
	}
	w.app.Printer().Chatter("watching /%s; Ctrl-C stops", w.Folder)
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
