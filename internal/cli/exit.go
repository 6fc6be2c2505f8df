package cli

import (
	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/cli/output"
	"github.com/calternal/calternal/internal/failure"
)

// exitCodeHelp describes failure.Code.Exit, on the root's help page.
const exitCodeHelp = `Exit codes:
  0  success                             5    conflict or stale revision
  1  any other failure                   6    unavailable; nothing was changed
  2  usage, bad input or no --confirm    7    a write's outcome is unknown
  3  not signed in, or not allowed       8    some items of several failed
  4  not found                           130  interrupted`

// report prints err, if there is one, and returns the exit status.
func report(a *app.App, err error) int {
	if err == nil {
		return 0
	}
	problem := failure.From(err)
	code := problem.Code.Exit()
	output.Failure(a.Stderr, problem, code, a.WantsJSON(), a.Getenv)
	return code
}
