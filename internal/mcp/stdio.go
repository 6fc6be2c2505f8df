package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/rawjson"
	"github.com/calternal/calternal/internal/registry"
)

// ServeStdio serves one client until its input ends and every request is
// answered, or until ctx ends. It writes nothing but messages.
func ServeStdio(ctx context.Context, server *sdk.Server, stdin io.Reader, stdout io.Writer) error {
	open, stop := context.WithCancel(ctx)
	defer stop()
	s := &stdio{out: stdout, messages: make(chan jsonrpc.Message), done: open.Done(), stop: stop, pending: map[jsonrpc.ID]bool{}}
	s.answered = sync.NewCond(&s.mu)
	go s.receive(stdin)
	err := server.Run(ctx, s)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// stdio is a transport with one message per line. The SDK's transport is not used
// because it ends the session at a malformed line, and abandons running calls at the
// end of the input, which leaves the outcome of a write unknown.
type stdio struct {
	out      io.Writer
	messages chan jsonrpc.Message
	// ended is why messages was closed.
	ended error
	done  <-chan struct{}
	stop  func()

	mu       sync.Mutex // guards out and pending
	pending  map[jsonrpc.ID]bool
	answered *sync.Cond
}

func (s *stdio) Connect(context.Context) (sdk.Connection, error) { return s, nil }

func (*stdio) SessionID() string { return "" }

func (s *stdio) receive(stdin io.Reader) {
	defer close(s.messages)
	lines := bufio.NewScanner(stdin)
	lines.Buffer(make([]byte, 16<<10), maxMessage+len("\r\n"))
	for lines.Scan() {
		if message := s.decode(lines.Bytes()); message != nil {
			select {
			case s.messages <- message:
			case <-s.done:
				return
			}
		}
	}
	switch s.ended = lines.Err(); {
	case s.ended == nil:
		s.ended = io.EOF
	case errors.Is(s.ended, bufio.ErrTooLong):
		s.ended = failure.New(failure.InvalidInput, "a message is larger than the limit of %d MiB", maxMessage>>20).WithHint("send less in one call")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.pending) > 0 {
		s.answered.Wait()
	}
}

// decode gives nil for a blank line, and for one that it has refused.
func (s *stdio) decode(line []byte) jsonrpc.Message {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
	if len(line) == 0 {
		return nil
	}
	message, err := jsonrpc.DecodeMessage(bytes.Clone(line))
	s.mu.Lock()
	defer s.mu.Unlock()
	request, _ := message.(*jsonrpc.Request)
	switch {
	case !json.Valid(line):
		s.refuse(jsonrpc.CodeParseError, "the line is not JSON; send one message on each line, in UTF-8")
	case err != nil:
		s.refuse(jsonrpc.CodeInvalidRequest, "the line is not one JSON-RPC 2.0 message")
	case request == nil || !request.IsCall() || request.Method == "subscriptions/listen": // It never ends, so it is not awaited.
		return message
	case s.pending[request.ID]:
		s.refuse(jsonrpc.CodeInvalidRequest, "a request with that id is still running")
	default:
		s.pending[request.ID] = true
		return message
	}
	return nil
}

func (s *stdio) refuse(code int, message string) {
	// If the output is broken, the next Write fails too and ends the session.
	_, _ = fmt.Fprintf(s.out, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%s}}`+"\n", code, rawjson.Quote(message))
}

func (s *stdio) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message, ok := <-s.messages:
		if !ok && s.ended != nil {
			return nil, s.ended
		} else if ok {
			return message, nil
		}
	case <-s.done:
	}
	return nil, io.EOF
}

func (s *stdio) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := encodeLine(message)
	s.mu.Lock()
	defer s.mu.Unlock()
	if response, ok := message.(*jsonrpc.Response); ok {
		delete(s.pending, response.ID)
		s.answered.Broadcast()
	}
	if err == nil {
		_, err = s.out.Write(line)
	}
	if err != nil {
		s.stop()
	}
	return err
}

// encodeLine copies in a result that the SDK has already encoded, which EncodeMessage
// would scan again.
func encodeLine(message jsonrpc.Message) ([]byte, error) {
	if response, ok := message.(*jsonrpc.Response); ok && response.Error == nil && len(response.Result) > 0 {
		id, err := registry.Marshal(response.ID.Raw())
		return slices.Concat([]byte(`{"jsonrpc":"2.0","id":`), id, []byte(`,"result":`), response.Result, []byte("}\n")), err
	}
	line, err := jsonrpc.EncodeMessage(message)
	return append(line, '\n'), err
}

func (s *stdio) Close() error {
	s.stop()
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.pending)
	s.answered.Broadcast()
	return nil
}
