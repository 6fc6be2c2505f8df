package main

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/calternal/calternal/internal/registry"
)

// scenarioLimit ends a scenario run that hangs, so that the others still report.
const scenarioLimit = 3 * time.Minute

// A scenario is a plan, or code for what a plan cannot express.
type scenario struct {
	name string
	// surfaces are those on which it has something to prove.
	surfaces []registry.Surface
	play     func(*scenarioRun) error
}

// A runner plays scenarios against one binary.
type runner struct {
	root, binary string
	actions      map[string]*registry.Action
	open         func(context.Context, registry.Surface, *user) (surface, error)
	video        func() ([]byte, error)
	// template is a data folder of which each Home is a copy.
	template string
	// keepGoing plays a plan to its end, and skips the results that hold only in an empty Home.
	keepGoing bool
}

// A build is what a server says that it is.
type build struct {
	Commit         string `json:"commit"`
	RegistrySHA256 string `json:"registry_sha256"`
}

// An outcome is what a run proved.
type outcome struct {
	succeeded map[registry.Surface][]string
	server    build
	failed    int
}

// run plays each scenario on each surface. A scenario run that fails is reported,
// proves nothing, and does not stop the others.
func (s *runner) run(ctx context.Context, scenarios []scenario, surfaces []registry.Surface, report io.Writer) outcome {
	total := outcome{succeeded: map[registry.Surface][]string{}}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0)+1, 8))
	for _, sc := range scenarios {
		for _, name := range surfaces {
			if ctx.Err() != nil || !slices.Contains(sc.surfaces, name) {
				continue
			}
			group.Go(func() error {
				start := time.Now()
				succeeded, server, err := s.try(ctx, sc, name)
				mu.Lock()
				defer mu.Unlock()
				if err == nil && total.server != (build{}) && total.server != server {
					err = fmt.Errorf("%s changed during the run", s.binary)
				}
				if err != nil {
					total.failed++
					fmt.Fprintf(report, "FAIL %s on %s: %v\n", sc.name, name, strings.Join(strings.Fields(err.Error()), " "))
					return nil
				}
				total.server, total.succeeded[name] = server, append(total.succeeded[name], succeeded...)
				fmt.Fprintf(report, "ok   %s on %s (%.1fs)\n", sc.name, name, time.Since(start).Seconds())
				return nil
			})
		}
	}
	_ = group.Wait() // Failures are counted above.
	return total
}

func (s *runner) try(ctx context.Context, sc scenario, name registry.Surface) (succeeded []string, server build, err error) {
	ctx, cancel := context.WithTimeout(ctx, scenarioLimit)
	defer cancel()
	owner, err := startHome(ctx, s.root, s.binary, s.template)
	if err != nil {
		return nil, server, err
	}
	t := &scenarioRun{runner: s, ctx: ctx, name: name, user: owner, opened: map[string]surface{}}
	defer t.close()
	t.onClose(owner.home.close)
	info, err := t.prepare("get_system_info", object{})
	if err == nil {
		err = sc.play(t)
	}
	return t.succeeded, build{info.Get("commit").Str, info.Get("registry_sha256").Str}, err
}
