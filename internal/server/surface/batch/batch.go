// Package batch takes many calls in one request, to save their round trips.
//
// It has no rules of its own. Each call goes through the router with the batch's
// credential, so it meets the ordinary guard and has its own transaction. Calls run
// one after another, and the reply to a write is sent before the next call starts.
package batch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
)

const (
	apiRoot     = "/api/v1/"
	batchPath   = apiRoot + "batch"
	maxCalls    = 1000
	bodyTimeout = 30 * time.Second
)

// Area mounts the batch route. It is not an action, so nothing can nest it.
func Area() api.Area {
	// Any bearer token may send a batch. What it may do is decided for each call.
	policy := registry.Policy{Authority: registry.AuthorityRead, Credentials: []registry.Credential{registry.CredentialBearer}, PrefixAware: true}
	return api.Area{Mounts: []api.Mount{{ID: "batch", Prefix: batchPath, Policy: func(string) registry.Policy { return policy }, Serve: serve}}}
}

type batch struct {
	Calls []call `json:"calls"`
	// StopOnFailure ends the batch after the first call that is refused or fails.
	StopOnFailure bool `json:"stop_on_failure"`
}

type call struct {
	Method  string            `json:"method"`
	URI     string            `json:"uri"`
	Headers map[string]string `json:"headers"`
	Body    json.RawMessage   `json:"body"`

	url *url.URL
}

func serve(x *api.Exchange) error {
	b, err := readBatch(x)
	if err != nil {
		return err
	}
	out := startStream(x.Writer)
	defer out.close()
	shared := sharedHeader(x.Request.Header)
	for _, c := range b.Calls {
		// Nothing more is started for a client that has gone.
		if err := x.Request.Context().Err(); err != nil {
			return err
		}
		reply := c.run(x, shared)
		if err := out.send(reply.line(), c.Method != http.MethodGet); err != nil {
			return err
		}
		if b.StopOnFailure && reply.status >= http.StatusBadRequest {
			break
		}
	}
	return nil
}

// readBatch checks the whole batch before any call runs, so a refusal of the batch
// means that nothing was done.
func readBatch(x *api.Exchange) (b batch, err error) {
	if x.Request.Method != http.MethodPost || x.Request.URL.Path != batchPath {
		return b, fault.New(fault.NotFound, "route_not_found", "a batch is sent with POST %s", batchPath)
	}
	// A writer in this process has no deadlines, and needs none.
	control := http.NewResponseController(x.Writer)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(x.Writer, x.Request.Body, api.MaxBody))
	_ = control.SetReadDeadline(time.Time{})
	if err == nil {
		err = registry.DecodeStrict(body, &b)
	}
	if _, large := errors.AsType[*http.MaxBytesError](err); large || len(b.Calls) > maxCalls {
		return b, fault.New(fault.TooLarge, "too_large", "a batch holds at most %d calls in 1 MiB", maxCalls).Hint("send less at a time")
	} else if err != nil {
		return b, fault.Invalidf("the batch cannot be read: %v", err).Hint(`send {"calls": [{"method", "uri", "headers", "body"}]}`)
	}
	for i := range b.Calls {
		c := &b.Calls[i]
		c.url, err = url.ParseRequestURI(c.URI)
		if err != nil || c.Method == "" || !strings.HasPrefix(c.URI, apiRoot) || strings.HasPrefix(c.url.Path, batchPath) {
			return b, fault.Invalidf("call %d needs a method, and a uri that starts with %s and is not a batch", i+1, apiRoot)
		}
	}
	return b, nil
}

// sharedHeader returns the batch's headers that say who is calling and from where,
// without those that describe its own body and reply.
func sharedHeader(header http.Header) http.Header {
	shared := header.Clone()
	for _, name := range []string{"Accept", "Accept-Encoding", "Content-Length", "Content-Type", "Expect", "Prefer"} {
		shared.Del(name)
	}
	return shared
}

// run serves the call. The shared headers win over its own, so it cannot choose
// another credential or address.
func (c call) run(x *api.Exchange, shared http.Header) *recorder {
	ctx, cancel := context.WithCancel(x.Request.Context())
	defer cancel()
	request := x.Request.WithContext(ctx)
	request.Method, request.URL, request.RequestURI = c.Method, c.url, c.URI
	request.Body, request.ContentLength, request.TransferEncoding = io.NopCloser(bytes.NewReader(c.Body)), int64(len(c.Body)), nil
	request.Header = make(http.Header, len(shared)+len(c.Headers))
	if len(c.Body) > 0 {
		request.Header.Set("Content-Type", jsonType)
	}
	for name, value := range c.Headers {
		request.Header.Set(name, value)
	}
	maps.Copy(request.Header, shared)

	reply := &recorder{header: http.Header{}, cancel: cancel}
	reply.record(x.Router, request)
	return reply
}
