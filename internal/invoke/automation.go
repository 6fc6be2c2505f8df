package invoke

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

// isAutomation reports whether the action is an automation route, whose writes are
// idempotent and whose replies have an envelope.
func isAutomation(action *registry.Action) bool {
	return !action.Foreign() && strings.HasPrefix(action.Path, "/automation/")
}

// Shortfall returns a failure.Partial if the reply reports an outcome for each of
// several items and some failed. The failure's HTTP body is the reply.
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
