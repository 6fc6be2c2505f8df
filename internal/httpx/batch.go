package httpx

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/rawjson"
	"github.com/calternal/calternal/internal/registry"
)

const (
	batchURI = "/api/v1/batch"
	// maxBatchBody is below both the server's limit and nginx's default.
	maxBatchBody = 768 << 10
)

// ErrNoBatch says that the server takes no batches from this client. No write was made.
var ErrNoBatch = errors.New("the server has no batch route")

// Batch sends requests with JSON bodies in one exchange. They must be all reads or
// all writes. With stop, the server runs none after the first that fails.
//
// It settles the first requests, as many as it can, and calls settle for each in
// order with what JSON would have returned. The caller may send the rest again:
// they are reads, or writes that certainly did not run.
func (c *Client) Batch(ctx context.Context, requests []Request, stop bool, settle func(Reply, error)) error {
	if c.tracer != nil {
		return ErrNoBatch // A trace is to show each request.
	}
	body, count, err := encodeBatch(requests, stop)
	if err != nil {
		return err
	}
	requests = requests[:count]
	whole := &exchange{client: c, Request: Request{
		Method: http.MethodPost, URI: batchURI, Header: http.Header{"Content-Type": {"application/json"}},
		Body: bytes.NewReader(body), Length: int64(len(body)), Mutates: requests[0].Mutates, Check: requests[0].Check,
	}}
	response, err := whole.open(ctx, http.Header{"Accept-Encoding": {"identity"}})
	if err == nil {
		defer func() { _ = response.Body.Close() }()
		requests, err = whole.settleReplies(response, requests, stop, settle)
	}
	if err == nil {
		return nil
	}
	switch f := failure.From(err); {
	case f.Code == failure.OutcomeUnknown:
		for range requests {
			settle(Reply{}, f)
		}
	case f.HTTP != nil && f.Code != failure.Unavailable:
		return ErrNoBatch
	}
	return nil
}

// encodeBatch returns a body with as many of the requests as fit, and their number.
func encodeBatch(requests []Request, stop bool) (body []byte, count int, err error) {
	body = append(strconv.AppendBool([]byte(`{"stop_on_failure":`), stop), `,"calls":[`...)
	for _, r := range requests {
		if count > 0 && len(body)+len(r.URI)+int(r.Length) > maxBatchBody {
			break
		}
		body = rawjson.AppendQuote(append(body, `{"method":`...), r.Method)
		body = rawjson.AppendQuote(append(body, `,"uri":`...), r.URI)
		body = append(body, `,"headers":{`...)
		for name := range r.Header {
			body = append(rawjson.AppendQuote(append(rawjson.AppendQuote(body, name), ':'), r.Header.Get(name)), ',')
		}
		body = append(bytes.TrimSuffix(body, []byte(",")), '}')
		if r.Body != nil {
			document, err := io.ReadAll(r.Body)
			if err != nil {
				return nil, 0, err
			}
			body = append(append(body, `,"body":`...), document...)
		}
		body = append(body, "},"...)
		count++
	}
	return append(bytes.TrimSuffix(body, []byte(",")), "]}"...), count, nil
}

// settleReplies reads one line for each request. With an error it returns the
// requests that got none.
func (x *exchange) settleReplies(response *http.Response, requests []Request, stop bool, settle func(Reply, error)) ([]Request, error) {
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, MaxResult+MaxFailure)
	for len(requests) > 0 && lines.Scan() {
		if len(lines.Bytes()) == 0 {
			continue // The server is keeping the connection alive.
		}
		reply, omitted := decodeBatchLine(lines.Bytes())
		if reply.Status == 0 {
			break
		}
		if isTransient(reply.Status) && requests[0].SafeRead {
			return nil, nil // Sent alone, it is retried.
		}
		one := &exchange{Request: requests[0], client: x.client}
		requests = requests[1:]
		settle(reply, one.batchFailure(reply, omitted))
		if stop && reply.Status >= http.StatusBadRequest {
			requests = nil
		}
	}
	if len(requests) == 0 {
		lines.Scan() // Reading the end of the body lets the connection be used again.
		return nil, nil
	}
	if cut, ok := errors.AsType[*failure.Error](lines.Err()); ok {
		return requests, cut
	}
	return requests, x.notJSON(response)
}

// decodeBatchLine returns a Status of zero for a line that is not a whole reply.
func decodeBatchLine(line []byte) (reply Reply, omitted bool) {
	if !registry.WellFormed(line) {
		return reply, false
	}
	for key, value := range gjson.ParseBytes(line).ForEach {
		switch key.Str {
		case "status":
			reply.Status = int(value.Int())
		case "body":
			reply.JSON = json.RawMessage(value.Raw)
		case "omitted":
			omitted = value.Bool()
		case "headers":
			reply.Header = http.Header{}
			for name, text := range value.ForEach {
				reply.Header.Set(name.Str, text.Str)
			}
		}
	}
	return reply, omitted
}

// batchFailure classifies a reply as if it had come alone. It is nil for a success.
func (x *exchange) batchFailure(reply Reply, omitted bool) error {
	if reply.Status/100 == 2 && !omitted {
		return nil
	}
	response := &http.Response{StatusCode: reply.Status, Header: reply.Header, Body: io.NopCloser(bytes.NewReader(reply.JSON))}
	if reply.Status/100 == 2 {
		x.MaxResult = MaxResult
		return x.tooLarge(response)
	}
	return x.refused(response)
}
