package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/registry"
)

const (
	// changesPerPoll bounds the work of one poll, however few of them match.
	changesPerPoll = 200
	nextPollMS     = 2000
)

type pollRequest struct {
	sdk.ParamsBase
	Name      string                     `json:"name"`
	Arguments map[string]json.RawMessage `json:"arguments"`
	// Cursor is the change log's own. Without one, a subscription starts now.
	Cursor    string `json:"cursor"`
	MaxEvents uint   `json:"maxEvents"`
	MaxAgeMS  *uint  `json:"maxAgeMs"`
}

type pollResult struct {
	eventsResult
	Events []polledEvent `json:"events"`
	Cursor string        `json:"cursor"`
	// Truncated is set when events may have been skipped.
	Truncated  bool `json:"truncated"`
	HasMore    bool `json:"hasMore"`
	NextPollMS int  `json:"nextPollMs"`
}

type polledEvent struct {
	EventID   string                     `json:"eventId"`
	Name      string                     `json:"name"`
	Timestamp string                     `json:"timestamp"`
	Data      map[string]json.RawMessage `json:"data"`
}

// poll keeps nothing between calls. It reads the log as the caller, and so sees
// only what their credential reaches.
func (c *caller) poll(ctx context.Context, event registry.Event, request *pollRequest) (*pollResult, error) {
	filter, err := filterOf(event, request.Arguments)
	if err != nil {
		return nil, err
	}
	result := &pollResult{eventsResult: completeResult(), Events: []polledEvent{}, NextPollMS: nextPollMS}
	folder := filter[registry.FilterFolder]
	if request.Cursor != "" {
		page, err := c.readLog(ctx, registry.ListChanges, registry.Values{"folder": folder, "cursor": request.Cursor, "limit": changesPerPoll})
		if err == nil {
			result.addPage(page, event, filter[registry.FilterID], request)
			return result, nil
		}
		if reply := failure.From(err).HTTP; reply == nil || reply.Code != "cursor_expired" {
			return nil, err
		}
		result.Truncated = true
	}
	now, err := c.readLog(ctx, registry.GetChangePosition, registry.Values{"folder": folder})
	result.Cursor = now.Get("cursor").Str
	return result, err
}

// filterOf refuses an argument that it cannot apply, because ignoring it would deliver
// unwanted events.
func filterOf(event registry.Event, arguments map[string]json.RawMessage) (map[string]string, error) {
	filter := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		value := gjson.ParseBytes(arguments[name])
		switch {
		case !slices.Contains(event.Filter, name):
			return nil, failure.New(failure.InvalidInput, "%s has no argument %.60q", event.Name, name).WithHint("it takes %q", event.Filter)
		case value.Type != gjson.String:
			return nil, failure.New(failure.InvalidInput, "the argument %s must be a string", name)
		case name == registry.FilterID && value.Str == "":
			return nil, failure.New(failure.InvalidInput, "the argument %s is empty", name).WithHint("leave it out to follow every item")
		}
		filter[name] = value.Str
	}
	return filter, nil
}

func (c *caller) readLog(ctx context.Context, id string, values registry.Values) (gjson.Result, error) {
	action, err := c.catalog.changeLog(id)
	if err != nil {
		return gjson.Result{}, err
	}
	in, err := action.Compose(values)
	if err != nil {
		return gjson.Result{}, err
	}
	reply, err := c.invoker.Run(ctx, action, in)
	return gjson.ParseBytes(reply.JSON), err
}

// addPage adds the events in a page of the log. The cursor never moves past an
// undelivered event.
func (r *pollResult) addPage(page gjson.Result, event registry.Event, id string, request *pollRequest) {
	for _, change := range page.Get("items").Array() {
		switch {
		case change.Get("kind").Str != event.Kind, change.Get("type").Str != event.Type, id != "" && change.Get("id").Str != id:
		case request.MaxAgeMS != nil && uint(max(time.Since(change.Get("at").Time()).Milliseconds(), 0)) > *request.MaxAgeMS:
			r.Truncated = true
		case uint(len(r.Events)) == cmp.Or(request.MaxEvents, changesPerPoll):
			r.HasMore = true
			return
		default:
			r.Events = append(r.Events, newPolledEvent(event, change))
		}
		r.Cursor = change.Get("cursor").Str
	}
	r.Cursor, r.HasMore = page.Get("position").Str, page.Get("next_cursor").Type == gjson.String
}

func newPolledEvent(event registry.Event, change gjson.Result) polledEvent {
	data := map[string]json.RawMessage{}
	for name, value := range change.ForEach {
		if slices.Contains(event.Payload, name.Str) {
			data[name.Str] = json.RawMessage(value.Raw)
		}
	}
	return polledEvent{EventID: change.Get("cursor").Str, Name: event.Name, Timestamp: change.Get("at").Str, Data: data}
}
