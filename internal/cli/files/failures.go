package files

import (
	"strings"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/output"
)

// ListFailures returns what prints each item of one run that failed, on one line
// after prefix. A hint is printed only the first time.
func ListFailures(p *output.Printer, prefix string) func(path string, problem *app.Problem) {
	hinted := map[string]bool{"": true}
	return func(path string, problem *app.Problem) {
		p.Notice("%sfailed: %s", prefix, OneLine(path+": "+problem.Message))
		if !hinted[problem.Hint] {
			hinted[problem.Hint] = true
			p.Notice("  hint: %s", OneLine(problem.Hint))
		}
	}
}

// OneLine keeps a line break in a file's name from starting a line of output.
func OneLine(text string) string { return strings.ReplaceAll(text, "\n", `\n`) }
