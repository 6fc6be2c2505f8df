package action

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/calternal/calternal/internal/atomicfile"
	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

const stdout = "-"

// checkOutput refuses, before anything is sent, an --output that cannot work.
func checkOutput(a *app.App, action *registry.Action, name string) error {
	switch {
	case name == "":
		return usage("--output is empty").WithHint("name a file, or - for stdout")
	case name == stdout && a.Printer().Machine():
		return usage("--output - leaves no room on stdout for --json or --jq").WithHint("name a file, or leave one of them out")
	case a.DryRun, action.ResponseEncoding == registry.EncodingEmpty:
		return nil
	case name != stdout:
		_, err := outputMode(name, a.Confirm)
		return err
	case action.ResponseEncoding == registry.EncodingBase64 && output.IsTerminal(a.Stdout):
		return usage("bytes are not written to a terminal").WithHint("name a file, or pipe the output")
	}
	return nil
}

// outputMode is the mode for the file: private, or that of the one it replaces.
func outputMode(name string, confirmed bool) (fs.FileMode, error) {
	_, err := os.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err = os.Stat(filepath.Dir(name)); err == nil {
			return 0o600, nil
		}
	}
	var old fs.FileInfo
	if err == nil {
		old, err = os.Stat(name)
	}
	switch {
	case err != nil:
		return 0, usage("cannot write %s: %w", name, err).WithHint("name a file in a folder that exists")
	case !old.Mode().IsRegular():
		return 0, usage("%s is not a regular file", name).WithHint("name a file, or - for stdout")
	case !confirmed:
		return 0, failure.New(failure.ConfirmationRequired, "%s exists", name).WithHint("add --confirm to replace it, or name another file")
	}
	return old.Mode().Perm(), nil
}

// save writes the result's decoded bytes, or its JSON, to --output.
func save(a *app.App, action *registry.Action, result invoke.Result, name string) error {
	if result.Plan != nil {
		return a.Print(action, result)
	}
	// A write that was accepted has succeeded, and its reply is its result.
	if err := app.Savable(result); err != nil && (result.Content != nil || !action.Mutates) {
		return invoke.Unusable(action, err)
	}
	if result.Empty {
		a.Printer().Notice("the reply has no body, so nothing was written")
		if name == stdout || action.ResponseEncoding.Enveloped() && !a.Printer().Machine() {
			return nil
		}
		return a.Print(action, result)
	}
	data, complete := []byte(result.JSON), result.NextCursor == ""
	if result.Content != nil {
		data, complete = result.Content.Bytes, result.Content.Complete
	}
	if err := write(a, name, data); err != nil {
		return invoke.Unusable(action, err)
	}
	a.Caveats(result, false)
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

func write(a *app.App, name string, data []byte) error {
	if name == stdout {
		return a.WriteContent(data)
	}
	// The file may have appeared while the server was answering.
	mode, err := outputMode(name, a.Confirm)
	if err != nil {
		return err
	}
	if err := atomicfile.Write(name, data, mode); err != nil {
		return failure.New(failure.Failed, "cannot write %s: %w", name, err).WithHint("check the folder's permissions and free space")
	}
	return nil
}
