package remind

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/failure"
)

// programTimeout keeps a program that hangs from holding up later reminders.
const programTimeout = time.Minute

// shell returns the command line that runs script. On Windows that is PowerShell,
// because cmd would expand a variable before it parses the line.
func shell(script string) []string {
	if runtime.GOOS == "windows" {
		return []string{"powershell", "-NoProfile", "-NonInteractive", "-Command", script}
	}
	return []string{"/bin/sh", "-c", script}
}

// notifier returns the command line that shows a desktop notification. Each takes
// the text from the environment, as a command of the user's does.
func notifier() []string {
	switch runtime.GOOS {
	case "darwin":
		return shell(`osascript -e 'on run argv' -e 'display notification (item 1 of argv) with title "Reminder"' -e 'end run' -- "$CALTERNAL_REMINDER_TEXT"`)
	case "windows":
		return shell(`Add-Type -AssemblyName System.Windows.Forms; $n = New-Object Windows.Forms.NotifyIcon; ` +
			`$n.Icon = [Drawing.SystemIcons]::Information; $n.Visible = $true; ` +
			`$n.ShowBalloonTip(10000, 'Reminder', $env:CALTERNAL_REMINDER_TEXT, 'Info'); Start-Sleep 5; $n.Dispose()`)
	}
	// The text is the summary, because a notification's body is read as markup.
	return shell(`notify-send --app-name calternal -- "$CALTERNAL_REMINDER_TEXT"`)
}

func checkNotifier() error {
	if _, err := exec.LookPath("notify-send"); err != nil && runtime.GOOS != "darwin" && runtime.GOOS != "windows" {
		return failure.New(failure.Usage, "--notify needs the program notify-send").WithHint("install it (libnotify-bin on Debian), or use --exec")
	}
	return nil
}

// runProgram gives a program the reminder in its environment, and the text on stdin.
// A stop lets it finish, so that the reminder is neither lost nor repeated.
func runProgram(ctx context.Context, a *app.App, program []string, reminder gjson.Result) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), programTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program[0], program[1:]...)
	cmd.Env = os.Environ()
	for _, field := range []string{"id", "kind", "subject_id", "title", "text", "due", "fires_at"} {
		cmd.Env = append(cmd.Env, "CALTERNAL_REMINDER_"+strings.ToUpper(field)+"="+output.Clean(reminder.Get(field).Str))
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(output.Clean(reminder.Get("text").Str)+"\n"), a.Stdout, a.Stderr
	cmd.WaitDelay = time.Second // A child that it leaves behind may keep its output open.
	return cmd.Run()
}
