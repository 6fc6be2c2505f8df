package action

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/batch"
	"github.com/calternal/calternal/internal/cli/complete"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

func newBatchCommand(a *app.App) *cobra.Command {
	var b batch.Batch
	cmd := &cobra.Command{
		Use:   "batch FILE",
		Short: "Run many actions, one to a line of JSON",
		Long: `Run each line of FILE, or of stdin for -, as {"action": ID, "input": {...}}.
Each gets one line, in order: {"ok": true, "result": ...} or {"ok": false,
"error": ...}. Reads run in parallel, and a write runs alone, with --confirm.
After a write that fails, the rest are skipped. It exits 8 if any line failed.`,
		Example: `calternal action batch changes.jsonl --dry-run --keep-going
calternal action batch changes.jsonl --confirm
echo '{"action":"list_notes"}' | calternal action batch - --jq .result`,
		Args:              app.Args("FILE"),
		ValidArgsFunction: complete.LocalFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.Columns != "" || a.Format == output.CSV {
				return usage("a batch writes JSON Lines, so --columns and --format csv do not apply").WithHint("use --jq to shape each line")
			}
			if cmd.Flags().Changed("parallel") && (b.Parallel < 1 || b.Parallel > batch.MaxParallel) {
				return usage("--parallel is from 1 to %d, not %d", batch.MaxParallel, b.Parallel).WithHint("leave it out to keep writes in order")
			}
			return runBatch(cmd.Context(), a, b, args[0])
		},
	}
	cmd.Flags().IntVar(&b.Parallel, "parallel", 0, "run `N` lines at once, writes too, in no set order")
	cmd.Flags().BoolVar(&b.KeepGoing, "keep-going", false, "run the lines after a write that failed")
	return app.AcceptAll(cmd)
}

func runBatch(ctx context.Context, a *app.App, b batch.Batch, name string) error {
	if _, err := a.Registry(); err != nil {
		return err
	}
	lines, err := newLinePrinter(a)
	if err != nil {
		return err
	}
	// The live heap is so small that the default setting would run the collector every
	// few hundred lines.
	defer debug.SetGCPercent(debug.SetGCPercent(300))
	caller := batch.NewCaller(*a.Invoker(), a.All, a.Target.Annotate)
	b.Call, b.Grouper = caller.Call, caller
	b.Find = func(id string) (*registry.Action, error) {
		action, err := a.Session().Action(id)
		if err != nil {
			return nil, err
		}
		return action, checkOffered(action)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Opening a named pipe blocks until it has a writer, so the file is opened on the
	// first read.
	open := sync.OnceValues(func() (io.Reader, error) {
		if name == stdin {
			return a.Stdin, nil
		}
		file, err := os.Open(name)
		if err == nil {
			context.AfterFunc(ctx, func() { _ = file.Close() })
		}
		return file, err
	})
	err = b.Run(ctx, readerFunc(func(p []byte) (n int, err error) {
		input, err := open()
		if err == nil {
			n, err = input.Read(p)
		}
		if err != nil && err != io.EOF { //nolint:errorlint // A reader ends with io.EOF itself.
			err = app.Unreadable(ctx, name, err)
		}
		return n, err
	}), lines)
	if err == nil && lines.filterErrors > 0 {
		return failure.New(failure.Failed, "--jq failed on %d of the lines", lines.filterErrors).
			WithHint("only the filter failed: every line succeeded, so do not repeat a write")
	}
	return err
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// linePrinter prints each outcome as one line of JSON, or what --jq makes of it.
type linePrinter struct {
	out          *bufio.Writer
	printer      *output.Printer
	line         []byte
	filters      bool
	filterErrors int
}

func newLinePrinter(a *app.App) (p *linePrinter, err error) {
	p = &linePrinter{out: bufio.NewWriterSize(a.Stdout, 64<<10), filters: a.JQ != ""}
	// The wrapper keeps the Printer from reusing this buffer as its own and flushing
	// it.
	var to io.Writer = struct{ io.Writer }{p.out}
	if p.filters && output.IsTerminal(a.Stdout) {
		to = a.Stdout // A filter's bare strings are cleaned only for a terminal.
	}
	// It has no context, so that what is known at an interrupt is still printed.
	p.printer, err = output.New(to, a.Stderr, output.Options{JSON: true, JQ: a.JQ, Getenv: a.Getenv})
	return p, err
}

// Report goes on after a filter fails, since one that suits a result may not
// suit an error.
func (p *linePrinter) Report(o batch.Outcome) error {
	if o.Failure == nil {
		p.line = append(append(p.line[:0], `{"ok":true,"result":`...), bytes.TrimSpace(o.Result)...)
		if o.More {
			p.line = append(p.line, `,"more":true`...)
		}
	} else {
		var document bytes.Buffer
		output.Failure(&document, o.Failure, o.Failure.Code.Exit(), true, nil)
		p.line = append(append(p.line[:0], `{"ok":false,"error":`...), gjson.GetBytes(document.Bytes(), "error").Raw...)
	}
	p.line = append(p.line, '}')
	// Most lines have nothing to escape or to join, and need no second parse.
	if !p.filters && !slices.ContainsFunc(p.line, func(c byte) bool { return c < ' ' || c > '~' }) {
		if _, err := p.out.Write(append(p.line, '\n')); err != nil {
			return p.Flush()
		}
		return nil
	}
	if err := p.printer.Result(p.line, nil); err != nil {
		if err := p.Flush(); err != nil {
			return err
		}
		p.filterErrors++
		p.printer.Notice("line %d: %v", o.Line, err)
	}
	return nil
}

func (p *linePrinter) Flush() error {
	if err := p.out.Flush(); err != nil {
		return fmt.Errorf("cannot write the result: %w", err)
	}
	return nil
}
