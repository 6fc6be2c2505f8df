package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// A dailyCommand is one command of daily use, and text that its output must contain.
type dailyCommand struct {
	name, want string
	args       []string
}

func dailyCommands(today time.Time) []dailyCommand {
	return []dailyCommand{
		agenda(today),
		{"List of 50 Notes", `"title"`, []string{"action", "notes", "list", "--limit", "50", "--json"}},
		taskList(),
		{"Search, rare word", rareWord, []string{"search", rareWord, "--json"}},
		{"Search, common word", commonWord, []string{"search", commonWord, "--json"}},
		{"Week's timeline", "IMG_", []string{"action", "photos", "timeline", "--days", "7", "--limit", "1000", "--json"}},
	}
}

func taskList() dailyCommand {
	return dailyCommand{"List of 50 Tasks", `"title"`, []string{"task", "list", "--limit", "50", "--json"}}
}

func agenda(today time.Time) dailyCommand {
	return dailyCommand{"Week's agenda", landmark, []string{"calendar", "agenda", "--from", today.Format(time.DateOnly), "--days", "7"}}
}

// daily measures the commands of a working day in a Home with ten years of use,
// beside gh and beside a Home with only the last of those years.
//
// The small Home is the newest tenth of the large one, so both have nearly the
// same week to show, and their ratio is the cost of what is not shown. A common
// word does have ten times the matches. For scale, one more agenda is timed in a
// Home where no series has ever ended, and the Tasks are read in the small Home with
// as many repeating ones added as the large Home has events.
func daily(ctx context.Context, b *bench) ([]row, error) {
	whole := history{now: time.Now().UTC(), notes: b.notes, years: 10}
	tenth, crowded := whole, whole
	tenth.years, crowded.endless = 1, true
	chores := tenth
	chores.repeating = whole.count(10)

	var homes []*remote
	for _, h := range []history{whole, tenth, crowded, chores} {
		dir, err := b.seedHistory(ctx, h)
		if err != nil {
			return nil, err
		}
		r, err := b.serve(ctx, dir)
		if err != nil {
			return nil, err
		}
		defer r.stop()
		homes = append(homes, r)
	}
	large, small, busy, repeating := homes[0], homes[1], homes[2], homes[3]
	ghGet := gh(busy, "time_zone", "api", "--header", busy.authorization(), busy.url+"/api/v1/preferences")

	served := func(s *remote, c dailyCommand) *command { return s.signIn(b.calternal(c.want, c.args...)) }
	busyAgenda := served(busy, agenda(whole.now))
	withRepeats := []dailyCommand{agenda(whole.now), taskList(), {"Task by its title", rareWord, []string{"task", "show", rareWord, "--json"}}}
	others := []*command{busyAgenda}
	for _, c := range withRepeats {
		others = append(others, served(repeating, c))
	}
	rows, err := b.compare(ctx, dailyCommands(whole.now), large, small, served, ghGet, others...)
	if err != nil {
		return nil, err
	}
	rows = append(rows, noTarget(fmt.Sprintf("Week's agenda, all %d series in force", crowded.events()/seriesEvery), busyAgenda, "gh GET", ghGet))
	for i, c := range withRepeats {
		rows = append(rows, within(fmt.Sprintf("%s, %d repeating Tasks", c.name, chores.repeating), others[1+i], "gh GET", ghGet, 0.5))
	}

	// A server that held these Homes open would spare --local some of its work.
	large.stop()
	small.stop()
	local := func(s *remote, c dailyCommand) *command {
		return b.calternal(c.want, slices.Concat([]string{"--local", s.dir}, c.args)...)
	}
	localRows, err := b.compare(ctx, dailyCommands(whole.now), large, small, local, ghGet)
	for _, r := range localRows {
		r.job, r.target = r.job+", `--local`", ""
		rows = append(rows, r)
	}
	return rows, err
}

// compare times each command in both Homes, in turns with gh and any others.
func (b *bench) compare(ctx context.Context, all []dailyCommand, large, small *remote, in func(*remote, dailyCommand) *command,
	ghGet *command, others ...*command,
) ([]row, error) {
	var pairs []*command
	for _, c := range all {
		pairs = append(pairs, in(large, c), in(small, c))
	}
	if err := b.measure(ctx, slices.Concat(pairs, others, []*command{ghGet})...); err != nil {
		return nil, err
	}
	var rows []row
	for i, c := range all {
		inLarge, inSmall := pairs[2*i], pairs[2*i+1]
		rows = append(rows, within(c.name, inLarge, "gh GET", ghGet, 0.5), within(c.name, inLarge, "a tenth the size", inSmall, 2))
	}
	return rows, nil
}
