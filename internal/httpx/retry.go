package httpx

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const (
	// Three pauses that double from firstPause add up to 0.7 s, so a server
	// that is down is reported within a second.
	maxRetries = 3
	firstPause = 100 * time.Millisecond
	maxPause   = 30 * time.Second
	// The user is told only about a pause that is long enough to look like a hang.
	noticeablePause = time.Second
)

// sendWithRetries sends a safe read, and retries it after transient failures.
func (x *exchange) sendWithRetries(sender *http.Client, request *http.Request) (*http.Response, error) {
	backoff := Backoff{First: firstPause, Max: maxPause}
	client := retryablehttp.Client{
		HTTPClient: sender,
		RetryMax:   x.client.retries,
		CheckRetry: worthRetrying,
		// The default handler drops the last response, and the reason with it.
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
		Backoff: func(_, _ time.Duration, attempt int, response *http.Response) time.Duration {
			wait := pause(backoff.Next(0), response, time.Now())
			if wait >= noticeablePause && response != nil && x.client.notify != nil {
				x.client.notify(fmt.Sprintf("%s answered %s; waiting %s before attempt %d of %d",
					x.client.name, statusLine(response.StatusCode), wait, attempt+2, maxRetries+1))
			}
			return wait
		},
	}
	return client.Do(&retryablehttp.Request{Request: request})
}

func worthRetrying(ctx context.Context, response *http.Response, err error) (bool, error) {
	if err != nil {
		// An idle timeout is not retried, since it has used up the time that the user
		// allowed.
		lookup, isLookup := errors.AsType[*net.DNSError](err)
		lasting := errors.Is(err, errIdleTimeout) || tlsHint(err) != "" || (isLookup && lookup.IsNotFound)
		return ctx.Err() == nil && !lasting, nil
	}
	return isTransient(response.StatusCode), nil
}

func isTransient(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return false
}

// pause returns the response's Retry-After, up to maxPause, or else delay.
func pause(delay time.Duration, response *http.Response, now time.Time) time.Duration {
	if response != nil {
		if seconds, ok := retryAfter(response.Header, now); ok {
			return time.Duration(min(seconds, int64(maxPause/time.Second))) * time.Second
		}
	}
	return delay
}

// retryAfter reads Retry-After as whole seconds. A date is measured from the
// reply's own Date, so that a wrong clock on either side does not matter.
func retryAfter(header http.Header, now time.Time) (int64, bool) {
	value := strings.TrimSpace(header.Get("Retry-After"))
	if seconds, err := strconv.ParseUint(value, 10, 63); err == nil || errors.Is(err, strconv.ErrRange) {
		return int64(seconds), true
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent
	}
	return max(int64(math.Ceil(until.Sub(now).Seconds())), 0), true
}
