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
	Events []occurrence `json:"events"`
	Cursor string       `json:"cursor"`
	// Truncated is set when events may have been skipped.
	Truncated  bool `json:"truncated"`
	HasMore    bool `json:"hasMore"`
	NextPollMS int  `json:"nextPollMs"`
}

type occurrence struct {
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
	result := &pollResult{eventsResult: completeResult(), Events: []occurrence{}, NextPollMS: nextPollMS}
	folder := filter[registry.FilterFolder]
	if request.Cursor != "" {
		page, err := c.readLog(ctx, registry.ListChanges, registry.Values{"folder": folder, "cursor": request.Cursor, "limit": changesPerPoll})
		if err == nil {
			result.take(page, event, filter[registry.FilterID], request)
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

// filterOf refuses what it would not apply, since the subscriber would get more than they asked for.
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

// take turns a page of the log into events. The cursor never passes one that was left for later.
func (r *pollResult) take(page gjson.Result, event registry.Event, id string, request *pollRequest) {
	for _, change := range page.Get("items").Array() {
		switch {
		case change.Get("kind").Str != event.Kind, change.Get("type").Str != event.Type, id != "" && change.Get("id").Str != id:
		case request.MaxAgeMS != nil && uint(max(time.Since(change.Get("at").Time()).Milliseconds(), 0)) > *request.MaxAgeMS:
			r.Truncated = true
		case uint(len(r.Events)) == cmp.Or(request.MaxEvents, changesPerPoll):
			r.HasMore = true
			return
		default:
			r.Events = append(r.Events, occurrenceOf(event, change))
		}
		r.Cursor = change.Get("cursor").Str
	}
	r.Cursor, r.HasMore = page.Get("position").Str, page.Get("next_cursor").Type == gjson.String
}

func occurrenceOf(event registry.Event, change gjson.Result) occurrence {
	data := map[string]json.RawMessage{}
	for name, value := range change.ForEach {
		if slices.Contains(event.Payload, name.Str) {
			data[name.Str] = json.RawMessage(value.Raw)
		}
	}
	return occurrence{EventID: change.Get("cursor").Str, Name: event.Name, Timestamp: change.Get("at").Str, Data: data}
}
