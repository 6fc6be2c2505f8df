// Command parity proves that every action works on each surface that it declares.
//
// Only a call that a real server answered with a result counts: a refusal, a
// 202 and anything in a scenario run that failed do not. Every write goes to a
// throwaway Home on loopback. docs/development.md is the manual.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/calternal/calternal/internal/registry"
)

type options struct {
	root, binary, coverageOut string

	check, contractOnly, write bool
	evidence                   string

	plans                                  []string
	surfaces                               []registry.Surface
	transports, authorization, requireFull bool

	largeHome, figuresOut string
}

func main() {
	addModifiers()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	o, err := parseOptions(os.Args[1:])
	if err == nil {
		o.root, o.binary, o.coverageOut = ".", os.Getenv("CALTERNAL_BIN"), os.Getenv("PARITY_COVERAGE_OUT")
		err = o.run(ctx, os.Stdout)
	}
	stop()
	if err != nil && !errors.Is(err, pflag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "parity:", err)
		os.Exit(1)
	}
}

func parseOptions(args []string) (o options, err error) {
	flags := pflag.NewFlagSet("parity", pflag.ContinueOnError)
	flags.BoolVar(&o.check, "check", false, "check the declarations, and --fixture-evidence unless --contract-only is given")
	flags.BoolVar(&o.contractOnly, "contract-only", false, "with --check, ask for no proof of live calls")
	flags.StringVar(&o.evidence, "fixture-evidence", "", "with --check, the `FILE` that a whole run wrote to PARITY_COVERAGE_OUT")
	flags.BoolVar(&o.write, "write", false, "check the declarations, and write docs/parity-matrix.md")
	flags.StringArrayVar(&o.plans, "fixture-plan", nil, "run only the plan in `FILE`; may be repeated")
	flags.BoolVar(&o.transports, "transports-only", false, "run only the transfer loops and the stale ETag")
	flags.BoolVar(&o.authorization, "authorization-check", false, "run only the check of what a member is refused")
	flags.BoolVar(&o.requireFull, "require-full-smoke", false, "fail unless every action succeeds on each surface that it declares")
	flags.StringVar(&o.largeHome, "time", "", "time every action in an empty Home and in copies of `FOLDER`, from 'go run ./bench -save-home FOLDER'")
	flags.StringVar(&o.figuresOut, "figures", "", "with --time, write every figure to `FILE` as tab-separated values")
	names := flags.StringSlice("surface", nil, "run only on `NAME`: api, cli, mcp or webmcp; may be repeated")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	for _, name := range *names {
		if !slices.Contains(allSurfaces(), registry.Surface(name)) {
			return o, fmt.Errorf("there is no surface %q; choose api, cli, mcp or webmcp", name)
		}
	}
	o.surfaces = slices.DeleteFunc(allSurfaces(), func(name registry.Surface) bool {
		return len(*names) > 0 && !slices.Contains(*names, string(name))
	})
	switch {
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q; name a plan with --fixture-plan", flags.Arg(0))
	case (o.check || o.write) && (!o.whole() || o.requireFull || o.check == o.write):
		return o, errors.New("--check, --write and a smoke run are separate commands; run one at a time")
	case o.largeHome != "" && (o.check || o.write || o.requireFull || o.authorization):
		return o, errors.New("--time proves nothing, so it takes only --figures, --fixture-plan, --transports-only and --surface")
	case o.largeHome == "" && o.figuresOut != "":
		return o, errors.New("--figures needs --time")
	case o.check && o.contractOnly == (o.evidence != ""):
		return o, errors.New("--check needs either --fixture-evidence FILE or --contract-only")
	case !o.check && (o.contractOnly || flags.Changed("fixture-evidence")):
		return o, errors.New("--contract-only and --fixture-evidence need --check")
	}
	return o, nil
}

func (o options) everyScenario() bool { return len(o.plans) == 0 && !o.transports && !o.authorization }

func (o options) whole() bool { return o.everyScenario() && len(o.surfaces) == len(allSurfaces()) }

func (o options) run(ctx context.Context, report io.Writer) error {
	if o.largeHome != "" {
		return o.runTiming(ctx, report)
	}
	if !o.check && !o.write {
		return o.runSmoke(ctx, report)
	}
	if err := checkContract(o.root, o.write); err != nil || o.evidence == "" {
		return err
	}
	now, err := readSource(ctx, o.root)
	if err != nil {
		return err
	}
	return checkEvidence(o.evidence, now)
}
