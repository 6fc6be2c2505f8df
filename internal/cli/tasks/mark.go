package tasks

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/dates"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

// maxName is the length of the longest name that find_task takes.
const maxName = 1000

// transition moves Tasks into a state.
type transition struct {
	action string
	// status is the word that reports a changed Task.
	status string
	// among says where find_task and list_tasks look for the Tasks.
	among registry.Values
	// reached reports whether a Task is in the state already.
	reached func(task) bool
}

func newDone(a *app.App) *cobra.Command {
	tr := &transition{"complete_task", "done", registry.Values{"state": "open"}, func(t task) bool { return t.State == "done" && t.TrashedAt == "" }}
	return tr.command(a, "done", "Mark Tasks as done", "One that is done already stays as it is, and one that repeats brings the next.")
}

func newReopen(a *app.App) *cobra.Command {
	tr := &transition{"reopen_task", "reopened", registry.Values{"state": "done"}, func(t task) bool { return t.State == "open" && t.TrashedAt == "" }}
	return tr.command(a, "reopen", "Mark Tasks as open again", "One that is open already stays as it is, and one that repeats takes back the next.")
}

func newRestore(a *app.App) *cobra.Command {
	tr := &transition{"restore_task", "restored", registry.Values{"trashed": true}, func(t task) bool { return t.TrashedAt == "" }}
	return tr.command(a, "restore", "Take Tasks out of the Trash", "'task list --trash' shows them.")
}

func newRm(a *app.App) *cobra.Command {
	tr := &transition{"trash_task", "trashed", registry.Values{}, func(t task) bool { return t.TrashedAt != "" }}
	cmd := tr.command(a, "rm", "Move Tasks to the Trash, or remove them for good", "Removing a repeating Task ends its repeat.")
	permanent := cmd.Flags().Bool("permanent", false, "remove for good, from the Trash or not; needs --confirm")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !*permanent {
			return nil
		}
		*tr = transition{"purge_task", "removed", registry.Values{"trashed": true}, func(task) bool { return false }}
		return a.RequireConfirm("removing a Task for good")
	}
	return cmd
}

func (tr *transition) command(a *app.App, verb, short, more string) *cobra.Command {
	return &cobra.Command{
		Use:               verb + " TASK...",
		Short:             short,
		Long:              short + ". " + more + " " + nameHelp + " If some of several fail, the rest go on and the exit code is 8.",
		Example:           "  calternal task " + verb + " t7c2kq4xw5hrb3zm\n  calternal task " + verb + " rent 'Water the plants'",
		Args:              app.AtLeast("TASK"),
		ValidArgsFunction: complete.Each(completeTask(tr.among)),
		RunE:              func(cmd *cobra.Command, args []string) error { return tr.run(cmd.Context(), a, args) },
	}
}

// step is what became, or would become, of one argument.
type step struct {
	Status   string `json:"status"`
	Argument string `json:"argument"`
	ID       string `json:"id,omitempty"`
	Title    string `json:"title,omitempty"`
	// NextID and NextDue are those of the Task that finishing this one brought.
	NextID  string       `json:"next_id,omitempty"`
	NextDue string       `json:"next_due,omitempty"`
	Error   *app.Problem `json:"error,omitempty"`
}

func (s step) Line() (text string, failed bool) {
	if s.Error != nil {
		return s.Error.Message + "; " + s.Error.Hint, true
	}
	if text = fmt.Sprintf("%s %s %q", s.Status, s.ID, s.Title); s.NextDue != "" {
		text += ", next due " + dates.Readable(s.NextDue)
	}
	return text, false
}

func (tr *transition) run(ctx context.Context, a *app.App, names []string) error {
	if slices.ContainsFunc(names, func(name string) bool { return strings.TrimSpace(name) == "" }) {
		return failure.New(failure.Usage, "an argument is empty").WithHint("give a Task's ID or title")
	}
	// All names are looked up first, so that none means the next turn of a repeating
	// Task that an earlier one finished.
	found, problems, exact := map[string]task{}, map[string]error{}, true
	for _, name := range names {
		t, err := tr.find(ctx, a, name)
		if err != nil && !app.ProblemOf(err).IsItemSpecific() {
			return err
		}
		found[name], problems[name], exact = t, err, exact && (name == t.ID || strings.EqualFold(name, t.Title))
	}
	// The words of an unquoted title could each be part of some other Task's.
	if whole := strings.Join(names, " "); len(names) > 1 && !exact && len(whole) <= maxName {
		if t, err := tr.find(ctx, a, whole); !failure.Is(err, failure.NotFound) {
			names, found[whole], problems[whole] = []string{whole}, t, err
		}
	}
	changed := map[string]bool{}
	return app.Batch[step]{
		Noun: "Tasks",
		Change: func(name string) (step, error) {
			t := found[name]
			done := step{Status: "unchanged", Argument: name, ID: t.ID, Title: t.Title}
			if problems[name] != nil || tr.reached(t) || changed[t.ID] {
				return done, problems[name]
			}
			err := tr.apply(ctx, a.Session(), t, &done)
			changed[t.ID] = err == nil
			return done, err
		},
		Failed: func(name string, problem *app.Problem) step {
			return step{Status: "failed", Argument: name, Error: problem}
		},
	}.Run(a, names)
}

func (tr *transition) find(ctx context.Context, a *app.App, name string) (task, error) {
	query := maps.Clone(tr.among)
	query["name"] = name
	return find(ctx, a.Session(), query)
}

func (tr *transition) apply(ctx context.Context, s *invoke.Session, t task, done *step) error {
	done.Status = tr.status
	if s.DryRun() {
		if t.TrashedAt != "" && tr.among["state"] != nil {
			return failure.New(failure.Conflict, "%q is in the Trash", t.Title).WithHint("restore it first, with 'calternal task restore %s'", t.ID)
		}
		return nil
	}
	after, err := invoke.Get[task](ctx, s, tr.action, registry.Values{"id": t.ID, "If-Match": t.ETag})
	if err == nil && after.NextID != "" && t.NextID == "" {
		// The Task is done, whether or not the next one can be read.
		next, _ := invoke.Get[task](ctx, s, "get_task", registry.Values{"id": after.NextID})
		done.NextID, done.NextDue = after.NextID, next.Due
	}
	return err
}
