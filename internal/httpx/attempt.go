package httpx

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"
)

var errIdleTimeout = errors.New("the server went silent")

// RoundTrip makes one attempt, traced and under the idle timeout.
func (x *exchange) RoundTrip(request *http.Request) (*http.Response, error) {
	caller := request.Context()
	ctx, cancel := context.WithCancelCause(caller)
	watch := &watchdog{timeout: x.client.timeout, cancel: cancel}
	request = request.WithContext(ctx)
	if request.Body != nil {
		request.Body = &upload{ReadCloser: request.Body, watch: watch}
	}

	x.client.tracer.request(x, request)
	address := request.URL
	request.URL = x.withQueryKey(address)
	start := time.Now()
	watch.add(1)
	response, err := x.client.transport.RoundTrip(request)
	watch.add(-1)
	if err != nil {
		err = causeOf(ctx, err)
		cancel(nil)
		x.client.tracer.failure(err)
		return nil, err
	}
	response.Request = request.WithContext(ctx)
	response.Request.URL = address
	x.client.tracer.response(x, response, time.Since(start))
	if x.MayIdle && response.StatusCode == http.StatusOK {
		watch = &watchdog{cancel: cancel}
	}
	response.Body = &download{body: response.Body, watch: watch, classify: func(err error) error {
		return x.transportFailure(caller, causeOf(ctx, err))
	}}
	return response, nil
}

// causeOf returns errIdleTimeout if the watchdog cancelled ctx, and otherwise err.
// HTTP/2 reports that and the caller's cancellation with the same error.
func causeOf(ctx context.Context, err error) error {
	if errors.Is(context.Cause(ctx), errIdleTimeout) {
		return errIdleTimeout
	}
	return err
}

// watchdog cancels an attempt that has waited on the server for too long with
// no progress. Time spent on our side, producing the request's body or using
// the response's, does not count.
type watchdog struct {
	timeout time.Duration
	cancel  context.CancelCauseFunc

	mu      sync.Mutex
	waiting int
	timer   *time.Timer
}

// add records progress, and that a wait on the server began (1) or ended (-1).
func (w *watchdog) add(delta int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting += delta
	switch armed := w.waiting > 0 && w.timeout > 0; {
	case armed && w.timer == nil:
		w.timer = time.AfterFunc(w.timeout, func() { w.cancel(errIdleTimeout) })
	case armed:
		w.timer.Reset(w.timeout)
	case w.timer != nil:
		w.timer.Stop()
	}
}

// upload is a request's body. Each read counts as progress, since it shows that
// the previous bytes were sent.
type upload struct {
	io.ReadCloser
	watch *watchdog
}

func (u *upload) Read(p []byte) (int, error) {
	u.watch.add(-1)
	defer u.watch.add(1)
	return u.ReadCloser.Read(p)
}

// download is a response's body.
type download struct {
	body     io.ReadCloser
	watch    *watchdog
	classify func(error) error
}

func (d *download) Read(p []byte) (int, error) {
	d.watch.add(1)
	n, err := d.body.Read(p)
	d.watch.add(-1)
	if err != nil && err != io.EOF { //nolint:errorlint // A reader ends with io.EOF itself.
		err = d.classify(err)
	}
	return n, err
}

// AllowSilence exempts the rest of a response's body from the timeout, for a stream
// that has nothing to say until something happens.
func AllowSilence(body io.Reader) {
	if d, ok := body.(*download); ok {
		d.watch.mu.Lock()
		d.watch.timeout = 0
		d.watch.mu.Unlock()
		d.watch.add(0)
	}
}

func (d *download) Close() error {
	defer d.watch.cancel(nil)
	return d.body.Close()
}
