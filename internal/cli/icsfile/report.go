package icsfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/failure"
)

// report is the server's report of one file, or the sum of several.
type report struct {
	Created     int            `json:"created"`
	Updated     int            `json:"updated"`
	Unchanged   int            `json:"unchanged"`
	Tasks       int            `json:"tasks"`
	Kept        int            `json:"kept"`
	Skipped     []remark       `json:"skipped"`
	Notes       []remark       `json:"notes"`
	MoreSkipped int            `json:"more_skipped,omitempty"`
	MoreNotes   int            `json:"more_notes,omitempty"`
	Ignored     map[string]int `json:"ignored"`
}

type remark struct {
	// File is set only if there are several.
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	UID    string `json:"uid"`
	Title  string `json:"title"`
	Reason string `json:"reason"`
}

func (r remark) String() string {
	var place []string
	for _, part := range []string{r.File, fmt.Sprint("line ", r.Line), r.UID} {
		if part != "" && part != "line 0" {
			place = append(place, part)
		}
	}
	if r.Title == "" {
		return strings.Join(place, ", ") + ": " + r.Reason
	}
	return fmt.Sprintf("%q (%s): %s", r.Title, strings.Join(place, ", "), r.Reason)
}

func (r *report) add(one report, file string) {
	r.Created, r.Updated, r.Unchanged = r.Created+one.Created, r.Updated+one.Updated, r.Unchanged+one.Unchanged
	r.Tasks, r.Kept = r.Tasks+one.Tasks, r.Kept+one.Kept
	r.MoreSkipped, r.MoreNotes = r.MoreSkipped+one.MoreSkipped, r.MoreNotes+one.MoreNotes
	for _, list := range [][]remark{one.Skipped, one.Notes} {
		for i := range list {
			list[i].File = file
		}
	}
	r.Skipped, r.Notes = append(r.Skipped, one.Skipped...), append(r.Notes, one.Notes...)
	for name, times := range one.Ignored {
		r.Ignored[name] += times
	}
}

func (r *report) skipped() int { return len(r.Skipped) + r.MoreSkipped }

func (r *report) summary() string {
	text := fmt.Sprintf("%d created, %d updated, %d unchanged, %d skipped", r.Created, r.Updated, r.Unchanged, r.skipped())
	if r.Tasks > 0 {
		text += fmt.Sprintf("; Tasks among them: %d", r.Tasks)
	}
	return text
}

func (r *report) show(a *app.App) error {
	var err error
	if p := a.Printer(); p.Machine() {
		err = p.Value(r, nil)
	} else {
		err = r.print(a)
	}
	if err == nil && r.skipped() > 0 {
		err = failure.New(failure.Partial, "%d of the items were skipped", r.skipped()).
			WithHint("the others are not affected; --replace --confirm overwrites what differs")
	}
	return err
}

func (r *report) print(a *app.App) error {
	p := a.Printer()
	for _, item := range r.Notes {
		p.Notice("note on %s", item)
	}
	for _, item := range r.Skipped {
		p.Notice("skipped %s", item)
	}
	if r.MoreNotes+r.MoreSkipped > 0 {
		p.Notice("%d more notes and %d more skipped items are not listed", r.MoreNotes, r.MoreSkipped)
	}
	if r.Kept > 0 {
		p.Notice("%d components are neither events nor Tasks; they are not shown, but an export has them", r.Kept)
	}
	if len(r.Ignored) > 0 {
		p.Notice("these describe the file itself, and were left out: %s", strings.Join(slices.Sorted(maps.Keys(r.Ignored)), ", "))
	}
	summary := r.summary() + "\n"
	if a.DryRun {
		summary = "dry run, nothing was changed: " + summary
	}
	return app.WriteText(a.Stdout, summary)
}
