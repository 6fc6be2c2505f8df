package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/invoke"
	"github.com/calternal/calternal/internal/registry"
)

// The Events extension, and its own error codes.
const (
	eventsExtension    = "io.modelcontextprotocol/events"
	codeEventNotFound  = -32023
	codeEventForbidden = -32024
)

// NewServerWithEvents is NewServer with events/list and events/poll, if the
// registry has a change log. Polling only reads, so it needs no confirmation.
func NewServerWithEvents(catalog *Catalog, options Options, invoker invoke.Invoker) *sdk.Server {
	if _, err := catalog.changeLog(registry.ListChanges); err != nil {
		return NewServer(catalog, options, invoker)
	}
	options.extensions = map[string]any{eventsExtension: struct{}{}}
	server := NewServer(catalog, options, invoker)
	invoker.DryRun = false
	c := &caller{Options: options, catalog: catalog, invoker: invoker}
	// These fail only for the name of a standard method.
	_ = sdk.AddReceivingCustomMethod(server, "events/list", c.listEvents)
	_ = sdk.AddReceivingCustomMethod(server, "events/poll", c.pollEvents)
	return server
}

// changeLog finds an action of our own change log. It ignores another service's action
// of the same name.
func (c *Catalog) changeLog(id string) (*registry.Action, error) {
	if e := c.index().byName[id]; e != nil {
		if action, err := e.action(); err != nil || !action.Foreign() {
			return action, err
		}
	}
	return nil, failure.New(failure.Failed, "the registry has no action %s", id)
}

// events returns the events that the actions in the connection's areas declare.
func (c *caller) events() (events []registry.Event, err error) {
	for _, e := range c.catalog.index().entries {
		if len(c.Areas) > 0 && !slices.Contains(c.Areas, e.Area) {
			continue
		}
		action, err := e.action()
		if err != nil {
			return nil, err
		}
		events = append(events, action.Events...)
	}
	return events, nil
}

// eventsResult holds resultType, which the SDK sets only for its own methods.
type eventsResult struct {
	sdk.ResultBase
	ResultType string `json:"resultType"`
}

func completeResult() eventsResult { return eventsResult{ResultType: "complete"} }

type eventList struct {
	eventsResult
	sdk.Cacheable
	Events []eventDescriptor `json:"events"`
}

type eventDescriptor struct {
	Name          string          `json:"name"`
	Description   string          `json:"description"`
	Delivery      []string        `json:"delivery"`
	InputSchema   json.RawMessage `json:"inputSchema"`
	PayloadSchema json.RawMessage `json:"payloadSchema"`
}

func (c *caller) listEvents(ctx context.Context, _ *sdk.ServerSession, _ *sdk.ParamsBase) (*eventList, error) {
	list := &eventList{eventsResult: completeResult(), Cacheable: uncached(), Events: []eventDescriptor{}}
	// Such a token cannot poll the whole Home's log. It has feeds of its own, as tools.
	if isAutomation(c.scopes(ctx)) {
		return list, nil
	}
	events, err := c.events()
	for _, event := range events {
		list.Events = append(list.Events, eventDescriptor{event.Name, event.Description, []string{"poll"}, event.InputSchema, event.PayloadSchema})
	}
	return list, err
}

func (c *caller) pollEvents(ctx context.Context, _ *sdk.ServerSession, request *pollRequest) (*pollResult, error) {
	if request == nil || request.Name == "" {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "give the name of an event from events/list"}
	}
	events, err := c.events()
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(events, func(event registry.Event) bool { return event.Name == request.Name })
	if at < 0 {
		message := fmt.Sprintf("unknown event %.80q; see events/list", request.Name)
		return nil, &jsonrpc.Error{Code: codeEventNotFound, Message: message, Data: json.RawMessage(`{"kind":"event"}`)}
	}
	result, err := c.poll(ctx, events[at], request)
	if err != nil {
		return nil, c.eventError(err)
	}
	return result, nil
}

// eventError tells a client whether to end its subscription or to try again.
func (c *caller) eventError(err error) error {
	f := c.annotated(err)
	reply := &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: withHint(f)}
	switch f.Code {
	case failure.InvalidInput:
		reply.Code = jsonrpc.CodeInvalidParams
	case failure.Unauthenticated, failure.Forbidden:
		reply.Code = codeEventForbidden
	}
	return reply
}
