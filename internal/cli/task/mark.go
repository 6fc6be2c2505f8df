package task

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

// mostCandidates is how many Tasks of one title a hint lists.
const mostCandidates = 10

// marking takes Tasks from one state to the other.
type marking struct {
	action, from, to string
	// status is what became of a Task.
	status string
}

func newDone(a *app.App) *cobra.Command {
	return marking{action: "complete_task", from: "open", to: "done", status: "done"}.command(a, "done", "Mark Tasks as done")
}

func newReopen(a *app.App) *cobra.Command {
	return marking{action: "reopen_task", from: "done", to: "open", status: "reopened"}.command(a, "reopen", "Mark Tasks as open again")
}

func (m marking) command(a *app.App, verb, short string) *cobra.Command {
	return &cobra.Command{
		Use:   verb + " TASK...",
		Short: short,
		Long: short + ". A TASK is an ID, or a whole title that only one " + m.from + " Task has. One that is " + m.to +
			" already stays as it is. If some of several fail, the rest go on and the exit code is 8.",
		Example:           "  calternal task " + verb + " t7c2kq4xw5hrb3zm\n  calternal task " + verb + " 'Pay the rent' 'Water the plants'",
		Args:              some("TASK"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, args []string) error { return m.run(cmd.Context(), a, args) },
	}
}

// step is what became, or would become, of one argument.
type step struct {
	Status   string   `json:"status"`
	Argument string   `json:"argument"`
	ID       string   `json:"id,omitempty"`
	Title    string   `json:"title,omitempty"`
	Error    *problem `json:"error,omitempty"`
}

type problem struct {
	Code    failure.Code `json:"code"`
	Message string       `json:"message"`
	Hint    string       `json:"hint"`
}

// run goes on past a failure that is about one Task, and stops at any other.
func (m marking) run(ctx context.Context, a *app.App, names []string) error {
	if slices.ContainsFunc(names, func(name string) bool { return strings.TrimSpace(name) == "" }) {
		return failure.New(failure.Usage, "an argument is empty").WithHint("give a Task's ID or title")
	}
	var steps []step
	var outcome error
	failed := 0
	for _, name := range names {
		done, err := m.mark(ctx, a.Session(), name)
		if err == nil {
			steps = append(steps, done)
			continue
		}
		f := failure.From(err)
		ofTask := slices.Contains([]failure.Code{failure.NotFound, failure.Conflict, failure.InvalidInput}, f.Code)
		if len(names) == 1 || len(steps) == 0 && !ofTask {
			return err
		}
		steps = append(steps, step{Status: "failed", Argument: name, Error: &problem{f.Code, f.Message, f.Hint}})
		if f.Code == failure.Interrupted || f.Code == failure.OutcomeUnknown {
			outcome = err
			break
		}
		failed++
		outcome = failure.New(failure.Partial, "%d of %d Tasks failed", failed, len(names)).WithHint("mend those, and name only them next time")
	}
	return cmp.Or(outcome, report(a, steps))
}

func (m marking) mark(ctx context.Context, s *invoke.Session, name string) (step, error) {
	t, err := m.find(ctx, s, name)
	done := step{Status: m.status, Argument: name, ID: t.ID, Title: t.Title}
	switch {
	case err != nil:
	case t.TrashedAt != "":
		err = failure.New(failure.Conflict, "%q is in the Trash", t.Title).
			WithHint("restore it first, with 'calternal action tasks restore %s --confirm'", t.ID)
	case t.State == m.to:
		done.Status = "unchanged"
	default:
		_, err = s.Call(ctx, m.action, registry.Values{"id": t.ID})
	}
	return done, err
}

// find tries name as an ID, then as the title of a Task that has yet to change,
// so that last month's "Pay the rent" does not stand in the way of this one's.
func (m marking) find(ctx context.Context, s *invoke.Session, name string) (task, error) {
	if isID(name) {
		if t, err := invoke.Get[task](ctx, s, "get_task", registry.Values{"id": name}); !failure.Is(err, failure.NotFound) {
			return t, err
		}
	}
	for _, state := range []string{m.from, m.to} {
		page, err := invoke.Get[struct{ Items []task }](ctx, s, "list_tasks", registry.Values{"title": name, "state": state, "limit": mostCandidates + 1})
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
	for _, t := range found[:min(len(found), mostCandidates)] {
		candidates = append(candidates, fmt.Sprintf("%s (due %s)", t.ID, cmp.Or(t.due(), "never")))
	}
	if len(found) > mostCandidates {
		candidates = append(candidates, "and more")
	}
	return failure.New(failure.InvalidInput, "several %s Tasks have the title %q", state, name).
		WithHint("name one by its ID: %s", strings.Join(candidates, ", "))
}

func report(a *app.App, steps []step) error {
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
	var lines strings.Builder
	for _, s := range steps {
		if s.Error != nil {
			p.Notice("failed: %s; %s", s.Error.Message, s.Error.Hint)
			continue
		}
		if a.DryRun {
			lines.WriteString("would be ")
		}
		fmt.Fprintf(&lines, "%s %s %q\n", s.Status, s.ID, s.Title)
	}
	return app.WriteText(a.Stdout, lines.String())
}
