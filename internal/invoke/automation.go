package invoke

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

// isAutomation picks out the routes whose writes can be repeated, and whose
// replies have an envelope.
func isAutomation(action *registry.Action) bool {
	return !action.Foreign() && strings.HasPrefix(action.Path, "/automation/")
}

// Shortfall is the failure in a reply that gives an outcome for each of several
// items, when not all of them succeeded. Its HTTP body is that reply.
func Shortfall(action *registry.Action, result Result) error {
	if !isAutomation(action) || !action.Mutates {
		return nil
	}
	status := gjson.GetBytes(result.JSON, "status").Str
	if status != "partial" && status != "failed" {
		return nil
	}
	items := gjson.GetBytes(result.JSON, "outcomes")
	f := failure.New(failure.Partial, "%d of %d items failed", len(items.Get("#.error").Array()), len(items.Array())).
		WithHint("the result has each item's outcome")
	f.HTTP = &failure.HTTP{Status: result.Status, Code: status, Body: result.JSON}
	return f
}
