package tasks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

// maxCandidates is how many Tasks of one title a hint lists.
const maxCandidates = 10

// transition moves Tasks from one state to the other.
type transition struct {
	action, from, to string
	// status is the word that reports a changed Task.
	status string
}

func newDone(a *app.App) *cobra.Command {
	return transition{action: "complete_task", from: "open", to: "done", status: "done"}.command(a, "done", "Mark Tasks as done")
}

func newReopen(a *app.App) *cobra.Command {
	return transition{action: "reopen_task", from: "done", to: "open", status: "reopened"}.command(a, "reopen", "Mark Tasks as open again")
}

func (tr transition) command(a *app.App, verb, short string) *cobra.Command {
	return &cobra.Command{
		Use:   verb + " TASK...",
		Short: short,
		Long: short + ". A TASK is an ID, or a whole title that only one " + tr.from + " Task has. One that is " + tr.to +
			" already stays as it is. If some of several fail, the rest go on and the exit code is 8.",
		Example:           "  calternal task " + verb + " t7c2kq4xw5hrb3zm\n  calternal task " + verb + " 'Pay the rent' 'Water the plants'",
		Args:              app.AtLeast("TASK"),
		ValidArgsFunction: complete.Each(complete.List("list_tasks", registry.Values{"state": tr.from}, "id")),
		RunE:              func(cmd *cobra.Command, args []string) error { return tr.run(cmd.Context(), a, args) },
	}
}

// step is what became, or would become, of one argument.
type step struct {
	Status   string       `json:"status"`
	Argument string       `json:"argument"`
	ID       string       `json:"id,omitempty"`
	Title    string       `json:"title,omitempty"`
	Error    *app.Problem `json:"error,omitempty"`
}

func (s step) Line() (text string, failed bool) {
	if s.Error != nil {
		return s.Error.Message + "; " + s.Error.Hint, true
	}
	return fmt.Sprintf("%s %s %q", s.Status, s.ID, s.Title), false
}

func (tr transition) run(ctx context.Context, a *app.App, names []string) error {
	if slices.ContainsFunc(names, func(name string) bool { return strings.TrimSpace(name) == "" }) {
		return failure.New(failure.Usage, "an argument is empty").WithHint("give a Task's ID or title")
	}
	return app.Batch[step]{
		Noun:   "Tasks",
		Change: func(name string) (step, error) { return tr.mark(ctx, a.Session(), name) },
		Failed: func(name string, problem *app.Problem) step {
			return step{Status: "failed", Argument: name, Error: problem}
		},
	}.Run(a, names)
}

func (tr transition) mark(ctx context.Context, s *invoke.Session, name string) (step, error) {
	t, err := tr.find(ctx, s, name)
	done := step{Status: tr.status, Argument: name, ID: t.ID, Title: t.Title}
	switch {
	case err != nil:
	case t.TrashedAt != "":
		err = failure.New(failure.Conflict, "%q is in the Trash", t.Title).
			WithHint("restore it first, with 'calternal action tasks restore %s --confirm'", t.ID)
	case t.State == tr.to:
		done.Status = "unchanged"
	default:
		_, err = s.Call(ctx, tr.action, registry.Values{"id": t.ID})
	}
	return done, err
}

// find tries name as an ID, then as the title of a Task that has yet to change,
// so that last month's "Pay the rent" does not stand in the way of this one's.
func (tr transition) find(ctx context.Context, s *invoke.Session, name string) (task, error) {
	if isID(name) {
		if t, err := invoke.Get[task](ctx, s, "get_task", registry.Values{"id": name}); !failure.Is(err, failure.NotFound) {
			return t, err
		}
	}
	for _, state := range []string{tr.from, tr.to} {
		page, err := invoke.Get[struct{ Items []task }](ctx, s, "list_tasks", registry.Values{"title": name, "state": state, "limit": maxCandidates + 1})
		switch {
		case err != nil:
			return task{}, err
		case len(page.Items) == 1:
			return page.Items[0], nil
		case len(page.Items) > 1:
			return task{}, ambiguous(name, state, page.Items)
		}
	}
	return task{}, failure.New(failure.NotFound, "no Task has the ID or title %q", name).
		WithHint("see 'calternal task list'; quote a title that holds spaces")
}

func isID(name string) bool {
	return strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789") == ""
}

func ambiguous(name, state string, found []task) error {
	var candidates []string
	for _, t := range found[:min(len(found), maxCandidates)] {
		candidates = append(candidates, fmt.Sprintf("%s (due %s)", t.ID, cmp.Or(t.due(), "never")))
	}
	if len(found) > maxCandidates {
		candidates = append(candidates, "and more")
	}
	return failure.New(failure.InvalidInput, "several %s Tasks have the title %q", state, name).
		WithHint("name one by its ID: %s", strings.Join(candidates, ", "))
}
