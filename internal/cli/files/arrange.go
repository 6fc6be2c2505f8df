package files

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/transfer"
)

// step is what mkdir, mv, rm or restore did, or would do, with one argument.
type step struct {
	Status string `json:"status"`
	// From is set when the item had another path before.
	From  string       `json:"from,omitempty"`
	Path  string       `json:"path"`
	ID    string       `json:"id,omitempty"`
	Kind  string       `json:"kind,omitempty"`
	ETag  string       `json:"etag,omitempty"`
	Error *reportError `json:"error,omitempty"`
}

func stepOf(status string, file transfer.File) step {
	return step{Status: status, Path: file.Path, ID: file.ID, Kind: file.Kind, ETag: file.ETag}
}

// arranger makes the changes that move no bytes.
type arranger struct{ *invoke.Session }

// arrange runs change for each argument, once all of them have parsed. The
// failure of a lone argument is the command's. Of several, each failure is
// listed, the rest go on, and the exit code is 8.
func arrange(ctx context.Context, a *app.App, args []string, change func(h arranger, path string) (step, error)) error {
	paths := make([]string, len(args))
	for i, arg := range args {
		remote, err := transfer.ParseRemote(arg)
		if err != nil || remote.Path == "" {
			return failure.New(failure.Usage, "%q does not name a file or folder", arg).WithHint("give a path below the top of your Home")
		}
		paths[i] = remote.Path
	}
	var steps []step
	var outcome error
	failed := 0
	for _, path := range paths {
		done, err := change(arranger{a.Session()}, path)
		if err == nil {
			steps = append(steps, done)
			continue
		}
		problem := failure.From(err)
		ofItem := slices.Contains([]failure.Code{failure.NotFound, failure.Conflict, failure.InvalidInput}, problem.Code)
		if len(paths) == 1 || len(steps) == 0 && !ofItem {
			return err
		}
		steps = append(steps, step{Status: "failed", Path: path, Error: &reportError{problem.Code, problem.Message, problem.Hint}})
		if problem.Code == failure.Interrupted || problem.Code == failure.OutcomeUnknown {
			outcome = err
			break
		}
		failed++
		outcome = failure.New(failure.Partial, "%d of %d items failed", failed, len(paths)).WithHint("mend those, and name only them next time")
	}
	return cmp.Or(outcome, printSteps(a, steps))
}

func printSteps(a *app.App, steps []step) error {
	p := a.Printer()
	if p.Machine() {
		err := p.Value(struct {
			DryRun bool   `json:"dry_run,omitempty"`
			Items  []step `json:"items"`
		}{a.DryRun, steps}, nil)
		if err != nil && !a.DryRun {
			// A usage code would promise that nothing was sent.
			return failure.New(failure.Failed, "the change was applied, but its result cannot be shown: %w", err).WithHint("do not run it again")
		}
		return err
	}
	var plan string
	for _, s := range steps {
		line := s.Status + " " + s.Path
		if s.From != "" {
			line = s.Status + " " + s.From + " -> " + s.Path
		}
		switch {
		case s.Error != nil:
			p.Notice("failed: %s: %s", s.Path, s.Error.Message)
		case a.DryRun:
			plan += "would be " + line + "\n"
		default:
			p.Chatter("%s", line)
		}
	}
	return app.WriteText(a.Stdout, plan)
}

// atLeast requires the named arguments, and allows more.
func atLeast(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		return app.Args(names...)(cmd, args[:min(len(args), len(names))])
	}
}

func (h arranger) stat(ctx context.Context, path string) (transfer.File, error) {
	return invoke.Get[transfer.File](ctx, h.Session, "stat_file", registry.Values{"path": path})
}

// change runs an action on file at the revision that was read, so a change made
// by someone else since then is a conflict. to, if set, is where file ends up.
func (h arranger) change(ctx context.Context, status, action string, file transfer.File, to string, values registry.Values) (step, error) {
	values["id"], values["If-Match"] = file.ID, file.ETag
	result, err := invoke.Get[transfer.File](ctx, h.Session, action, values)
	if h.DryRun() {
		result = file
		if to != "" && err == nil {
			result.Path, err = to, h.foresee(ctx, to)
		}
	}
	done := stepOf(status, result)
	if done.Path != file.Path {
		done.From = file.Path
	}
	return done, err
}

// foresee gives a dry run the conflict that putting an item at to would meet.
func (h arranger) foresee(ctx context.Context, to string) error {
	for at := to; at != "." && at != "/"; at = path.Dir(at) {
		switch found, err := h.stat(ctx, at); {
		case failure.Is(err, failure.NotFound):
		case err != nil:
			return err
		case at == to:
			return failure.New(failure.Conflict, "%q already exists", at).WithHint("choose another name")
		case found.IsFolder():
			return nil
		default:
			return failure.New(failure.Conflict, "%q is a file, so nothing can go inside it", at)
		}
	}
	return nil
}

// destinationOf parses where count items are to go.
func destinationOf(text string, count int) (transfer.Remote, error) {
	to, err := transfer.ParseRemote(text)
	if err == nil && count > 1 && !to.Into {
		err = failure.New(failure.Usage, "several items cannot all become %q", text).WithHint("end it with / to put them into that folder")
	}
	return to, err
}
