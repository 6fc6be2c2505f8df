package remind

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/config"
	"github.com/calternal/calternal/internal/disk/atomicfile"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/sse"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/transfer"
)

func newWatch(a *app.App) *cobra.Command {
	w := watcher{app: a}
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Print each reminder as it fires, or pass it to a command",
		Long: `Print a line for each reminder as it fires, until Ctrl-C. When it is started again
with the same flags, it begins with those that it missed.

--exec runs CMD in the shell. The text is on its stdin and in CALTERNAL_REMINDER_TEXT,
and is never part of the command. CALTERNAL_REMINDER_ID, _KIND, _SUBJECT_ID, _TITLE,
_DUE and _FIRES_AT are set too.`,
		Example: `  calternal remind watch
  calternal remind watch --notify
  calternal remind watch --exec 'mail -s Reminder "$USER"'`,
		Args: app.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if w.command == "" && cmd.Flags().Changed("exec") {
				return failure.New(failure.Usage, "--exec is empty").WithHint("give a command, or leave out --exec")
			}
			return w.run(cmd.Context())
		},
	}
	cmd.Flags().BoolVar(&w.notify, "notify", false, "also show a desktop notification")
	cmd.Flags().StringVar(&w.command, "exec", "", "run `CMD` for each reminder, in place of printing it")
	return cmd
}

// watcher follows the change log. It saves its position after each reminder, so it
// gets each once, across lost connections and restarts.
type watcher struct {
	app     *app.App
	notify  bool
	command string

	transfer.ChangeStream
	stateFile string
	started   bool
}

// run fails at once if it cannot start. After that it waits out any outage.
func (w *watcher) run(ctx context.Context) error {
	if w.notify {
		if err := checkNotifier(); err != nil {
			return err
		}
	}
	w.Session = w.app.Session()
	if err := w.loadPosition(ctx); err != nil {
		return err
	}
	return w.Follow(ctx, func(frame sse.Frame, _ bool) error { return w.take(ctx, frame) }, func(cause error, connected bool) error {
		switch reply := failure.From(cause).HTTP; {
		case reply != nil && (reply.Code == "cursor_expired" || reply.Code == "cursor_invalid"):
			w.app.Printer().Notice("the server no longer knows where this watch stopped; 'calternal remind list --fired' shows what it missed")
			return w.startNow(ctx)
		case !w.started || ctx.Err() != nil || !failure.Is(cause, failure.Unavailable):
			return cause
		case connected:
			w.app.Printer().Notice("%s; reconnecting", failure.From(cause).Message)
		}
		return nil
	})
}

// loadPosition finds where the last watch with this target and these flags stopped.
func (w *watcher) loadPosition(ctx context.Context) error {
	target, err := w.app.Target.Target()
	if err != nil {
		return err
	}
	dir, err := config.StateDir(w.app.Getenv)
	if err != nil {
		return err
	}
	// This also fails at once for a credential or a server that cannot give reminders.
	if _, err := w.Session.Call(ctx, "list_fired_reminders", registry.Values{"limit": 1}); err != nil {
		return err
	}
	name := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %v %q", target.Name, target.Server, target.Local, w.notify, w.command))
	w.stateFile = filepath.Join(dir, "reminders", fmt.Sprintf("%x", name[:12]))
	saved, err := os.ReadFile(w.stateFile)
	if errors.Is(err, fs.ErrNotExist) {
		return w.startNow(ctx)
	}
	w.Cursor = string(saved)
	return err
}

func (w *watcher) startNow(ctx context.Context) error {
	position, err := w.Session.Call(ctx, "get_change_position", nil)
	if err != nil {
		return err
	}
	return w.savePosition(gjson.GetBytes(position.JSON, "cursor").Str)
}

func (w *watcher) savePosition(cursor string) error {
	if w.Cursor = cursor; w.app.DryRun {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(w.stateFile), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(w.stateFile, []byte(cursor), 0o600)
}

func (w *watcher) take(ctx context.Context, frame sse.Frame) error {
	if !w.started {
		w.started = true
		w.app.Printer().Chatter("waiting for reminders; Ctrl-C stops")
	}
	change := gjson.Parse(frame.Data)
	if frame.Event != "change" || change.Get("kind").Str != "fired_reminder" || change.Get("type").Str != "added" {
		// Other changes are too many to save a position for each, and harmless to see again.
		if frame.ID != "" {
			w.Cursor = frame.ID
		}
		return nil
	}
	fired, err := w.Session.Call(ctx, "get_fired_reminder", registry.Values{"id": change.Get("id").Str})
	if err == nil {
		err = w.deliver(ctx, fired.JSON)
	}
	// A reminder is missing if its subject has since been removed for good.
	if err != nil && !failure.Is(err, failure.NotFound) {
		return err
	}
	return w.savePosition(frame.ID)
}

// deliver goes on after a program has failed, since later reminders are still wanted.
func (w *watcher) deliver(ctx context.Context, document json.RawMessage) error {
	reminder := gjson.ParseBytes(document)
	line := clock(reminder.Get("fires_at").Time()) + "  " + output.Clean(reminder.Get("text").Str)
	if !w.app.DryRun {
		for _, program := range w.programs() {
			if err := runProgram(ctx, w.app, program, reminder); err != nil {
				w.app.Printer().Notice("%s failed (%v) for the reminder: %s", program[0], err, line)
			}
		}
	}
	switch {
	case w.command != "" && !w.app.DryRun:
		return nil
	case w.app.Printer().Machine():
		return w.app.Printer().Result(document, nil)
	}
	_, err := fmt.Fprintln(w.app.Stdout, line)
	return err
}

func (w *watcher) programs() (programs [][]string) {
	if w.notify {
		programs = append(programs, notifier())
	}
	if w.command != "" {
		programs = append(programs, shell(w.command))
	}
	return programs
}
