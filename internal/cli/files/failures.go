package files

import (
	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/output"
)

// ListFailures returns a function that prints each item of one run that failed, on
// one line after prefix. A hint is printed only the first time.
func ListFailures(p *output.Printer, prefix string) func(path string, problem *app.Problem) {
	hinted := map[string]bool{"": true}
	return func(path string, problem *app.Problem) {
		p.Notice("%sfailed: %s", prefix, output.EscapeNewlines(path+": "+problem.Message))
		if !hinted[problem.Hint] {
			hinted[problem.Hint] = true
			p.Notice("  hint: %s", output.EscapeNewlines(problem.Hint))
		}
	}
}
