package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/calternal/calternal/internal/registry"
)

// runSmoke runs the scenarios that were asked for, and records what they proved.
func (o options) runSmoke(ctx context.Context, report io.Writer) error {
	before, err := readSource(ctx, o.root)
	if err != nil {
		return err
	}
	// This comes first, so that a run which is killed leaves no earlier proof behind.
	e := evidence{Version: 1, Commit: before.Commit, RegistrySHA256: before.RegistrySHA256, Whole: o.whole(), Surfaces: map[registry.Surface]coverage{}}
	if err := e.write(o.coverageOut); err != nil {
		return err
	}
	scenarios, err := o.scenarios(before.actions)
	if err != nil {
		return err
	}
	s, cleanup, err := o.newRunner(ctx, before)
	if err != nil {
		return err
	}
	defer cleanup()
	total := s.run(ctx, scenarios, o.surfaces, report)
	after, err := readSource(ctx, o.root)
	e.Clean = before.clean && after.clean && before.build == after.build
	e.Finished, e.Failed, e.Server = ctx.Err() == nil, total.failed, total.server

	problems := []error{err}
	switch {
	case !e.Finished:
		problems = append(problems, errors.New("interrupted"))
	case e.Failed > 0:
		problems = append(problems, fmt.Errorf("%d of the scenario runs failed; repeat one with --fixture-plan and --surface", e.Failed))
	case len(total.succeeded) == 0:
		problems = append(problems, errors.New("nothing ran, because no case declares a surface that was asked for"))
	}
	for _, name := range allSurfaces() {
		c := cover(before.actions, name, total.succeeded[name])
		e.Surfaces[name] = c
		fmt.Fprintf(report, "%-6s %3d of %d\n", name, len(c.Successful), c.Denominator)
		if o.requireFull {
			problems = append(problems, c.requireAll(name))
		}
	}
	return errors.Join(append(problems, e.write(o.coverageOut))...)
}

// newRunner builds the binary, unless one was given.
func (o options) newRunner(ctx context.Context, from source) (s *runner, cleanup func(), err error) {
	scratch, err := os.MkdirTemp("", "parity-")
	if err != nil {
		return nil, nil, err
	}
	cleanup = func() { _ = os.RemoveAll(scratch) }
	s = &runner{root: o.root, binary: o.binary, actions: from.actions, open: openSurface}
	s.video = sync.OnceValues(func() ([]byte, error) { return makeVideo(ctx, scratch) })
	if s.binary == "" {
		s.binary, err = compile(ctx, from.Commit, scratch)
	} else if s.binary, err = exec.LookPath(s.binary); err == nil {
		s.binary, err = filepath.Abs(s.binary) // Commands run in their Home's folder.
	}
	if err != nil {
		cleanup()
		return nil, nil, err
	}
	return s, cleanup, nil
}

func (o options) scenarios(actions map[string]*registry.Action) (scenarios []scenario, err error) {
	paths := o.plans
	if o.everyScenario() {
		if paths, err = filepath.Glob(filepath.Join(o.root, "testdata", "parity", "*.json")); err != nil {
			return nil, err
		}
		if o.largeHome != "" {
			paths = append(paths, filepath.Join(o.root, bulkPlan))
		}
	}
	for _, path := range paths {
		loaded, err := loadPlan(path, actions)
		if err != nil {
			return nil, err
		}
		scenarios = append(scenarios, loaded)
	}
	if o.everyScenario() || o.transports {
		scenarios = append(scenarios, scenario{"transports", allSurfaces(), scripted(transports)})
	}
	if o.everyScenario() || o.authorization {
		scenarios = append(scenarios, scenario{"authorization", allSurfaces(), scripted(authorization)})
	}
	if o.everyScenario() {
		scenarios = append(scenarios, scenario{"ceremonies", []registry.Surface{registry.SurfaceAPI, registry.SurfaceCLI}, scripted(ceremonies)})
	}
	return scenarios, nil
}
