package app

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

// NoteShadowed looks for a flag of ours that the user may have meant for the action's
// field of the same name. The command then says so when it ends.
func (a *App) NoteShadowed(action *registry.Action, flags *pflag.FlagSet) {
	for _, field := range action.Fields {
		switch name := strings.ToLower(field.Name); name {
		case "all", "format", "columns", "output", "timeout", "verbose":
			if field.Flag != "" && flags.Changed(name) && !flags.Changed(field.Flag) {
				a.shadowed = fmt.Sprintf("--%s is calternal's own flag, and is not sent; for the service's %s, write --%s", name, field.Name, field.Flag)
			}
		}
	}
}

func (a *App) explainShadowed(err error) error {
	switch {
	case a.shadowed == "":
		return err
	case err != nil:
		f := failure.From(err)
		return f.WithHint("%s", strings.TrimSuffix(a.shadowed+"; "+f.Hint, "; "))
	case a.printer != nil:
		a.printer.Notice("%s", a.shadowed)
	}
	return nil
}

// ContentType returns the value of the line's --header 'Content-Type: …'. One that is
// saved or in a file goes with every call, so it chooses no body's type.
func (a *App) ContentType() (value string) {
	for _, header := range a.TargetFlags.Headers {
		if name, given, _ := strings.Cut(header, ":"); strings.EqualFold(strings.TrimSpace(name), "Content-Type") {
			value = strings.TrimSpace(given)
		}
	}
	return value
}
