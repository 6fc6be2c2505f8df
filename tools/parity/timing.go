package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/registry"
)

// bulkPlan works on much of the large Home at once, and so has no meaning in a small one.
const bulkPlan = "testdata/parity/large/bulk.json"

// replays is how many of the worst calls have their scenario runs played again.
const replays = 20

// An accessMethod is one way of calling actions, and the surface that they must declare for it.
type accessMethod struct {
	name    string
	surface registry.Surface
	open    func(context.Context, *user) (metered, error)
}

func accessMethods() []accessMethod {
	return []accessMethod{
		{"api", registry.SurfaceAPI, func(_ context.Context, u *user) (metered, error) { return inServer{apiSurface{u}}, nil }},
		{"cli", registry.SurfaceCLI, func(_ context.Context, u *user) (metered, error) { return &processes{start: u.command}, nil }},
		{"local", registry.SurfaceCLI, openLocal},
		{"batch", registry.SurfaceCLI, openBatch},
		{"mcp", registry.SurfaceMCP, func(ctx context.Context, u *user) (metered, error) {
			s, err := openMCP(ctx, u)
			return inServer{uncapped{s}}, err
		}},
	}
}

// canPlay reports whether the method can play the scenario. The API is timed only in the
// ceremonies, whose steps have no other interface, and neither --local nor a batch signs in.
func (w accessMethod) canPlay(sc scenario) bool {
	if sc.name == "ceremonies" {
		return w.name == "api" || w.name == "cli"
	}
	return w.name != "api" && slices.Contains(sc.surfaces, w.surface)
}

// A setting is a scenario, the way to play it and the size of its Home.
type setting struct {
	scenario, way string
	large         bool
}

// runTiming plays the scenarios one at a time, so that they do not slow each other.
func (o options) runTiming(ctx context.Context, report io.Writer) error {
	if _, err := os.Stat("/proc/self/schedstat"); err != nil {
		return fmt.Errorf("--time reads processor time from Linux's /proc: %w", err)
	}
	if entries, err := os.ReadDir(o.largeHome); len(entries) == 0 {
		return errors.Join(fmt.Errorf("%s holds no Home; make one with 'go run ./bench -save-home FOLDER'", o.largeHome), err)
	}
	now, err := readSource(ctx, o.root)
	if err != nil {
		return err
	}
	scenarios, err := o.scenarios(now.actions)
	if err != nil {
		return err
	}
	s, cleanup, err := o.newRunner(ctx, now)
	if err != nil {
		return err
	}
	defer cleanup()
	all := figures{}
	play := func(wanted func(setting) bool) {
		for _, sc := range scenarios {
			for _, w := range accessMethods() {
				for _, template := range []string{"", o.largeHome} {
					at := setting{sc.name, w.name, template != ""}
					if ctx.Err() != nil || !wanted(at) || !w.canPlay(sc) || !slices.Contains(o.surfaces, w.surface) {
						continue
					}
					if _, _, err := s.timed(w, template, at, all).try(ctx, sc, w.surface); err != nil {
						fmt.Fprintf(report, "untimed in %s on %s, large %t: %.600s\n", sc.name, w.name, at.large, strings.Join(strings.Fields(err.Error()), " "))
					}
				}
			}
		}
	}
	play(func(at setting) bool { return at.scenario != "authorization" && (at.large || !isBulk(at.scenario)) })
	outliers := all.outliers(replays)
	play(func(at setting) bool { return outliers[at] })
	all.print(report, now.actions)
	return errors.Join(all.write(o.figuresOut), ctx.Err())
}

func isBulk(scenario string) bool { return strings.HasSuffix(filepath.ToSlash(scenario), bulkPlan) }

// timed returns a runner for one scenario run, whose calls are recorded.
func (s runner) timed(w accessMethod, template string, at setting, all figures) *runner {
	seen := map[string]int{}
	s.template, s.keepGoing = template, true
	s.open = func(ctx context.Context, _ registry.Surface, u *user) (surface, error) {
		opened, err := w.open(ctx, u)
		return stopwatch{opened, u.home.server.Process.Pid, func(action string, took cost) {
			seen[action]++
			all.add(call{at.scenario, action, seen[action]}, at, took)
		}}, err
	}
	return &s
}
