package outbound

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/calternal/calternal/internal/server/fault"
)

const (
	maxRedirects = 5
	maxHeader    = 64 << 10
)

// Validators are the HTTP cache validators of one version of a document.
type Validators struct{ ETag, LastModified string }

// Request is a GET with its limits.
type Request struct {
	URL    *url.URL
	Accept string
	// Known is the version that the caller has, if any.
	Known Validators
	// MaxBytes applies after decompression.
	MaxBytes int64
	// Timeout covers everything, from DNS to the last byte.
	Timeout time.Duration
}

// Document is a whole reply.
type Document struct {
	// Unchanged means that the known version is current, and Body is empty.
	Unchanged bool
	Body      []byte
	Validators
}

// Fetch gets a document over HTTP or HTTPS. Unless ctx has ended, an error is a
// fault. It never holds more of a URL than its host, since the rest may be a
// secret, nor any text that the other side sent.
func (d Dialer) Fetch(ctx context.Context, r Request) (Document, error) {
	limited, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	document, err := d.fetch(limited, r)
	switch {
	case err == nil:
		return document, nil
	case ctx.Err() != nil:
		return Document{}, ctx.Err()
	}
	return Document{}, fetchFault(err, r.URL.Host)
}

func (d Dialer) fetch(ctx context.Context, r Request) (Document, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.URL.String(), nil)
	if err != nil {
		return Document{}, err
	}
	for name, value := range map[string]string{
		"User-Agent": "calternal", "Accept": r.Accept, "If-None-Match": r.Known.ETag, "If-Modified-Since": r.Known.LastModified,
	} {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	response, err := (&http.Client{Transport: d.transport(), CheckRedirect: checkRedirect}).Do(request)
	if err != nil {
		return Document{}, err
	}
	defer response.Body.Close()

	switch status := response.StatusCode; {
	case status == http.StatusNotModified && r.Known != Validators{}:
		return Document{Unchanged: true, Validators: r.Known}, nil
	case status != http.StatusOK:
		return Document{}, errStatus(r.URL.Host, status)
	}
	var body []byte
	if response.ContentLength <= r.MaxBytes {
		body, err = io.ReadAll(io.LimitReader(response.Body, r.MaxBytes+1))
	}
	if max(response.ContentLength, int64(len(body))) > r.MaxBytes {
		return Document{}, fault.New(fault.TooLarge, "too_large", "what %s sends is larger than the limit of %d bytes", r.URL.Host, r.MaxBytes)
	}
	return Document{Body: body, Validators: Validators{response.Header.Get("ETag"), response.Header.Get("Last-Modified")}}, err
}

// transport has keep-alive off, because an idle connection could outlive its allowance.
func (d Dialer) transport() *http.Transport {
	return &http.Transport{DialContext: d.DialContext, DisableKeepAlives: true, MaxResponseHeaderBytes: maxHeader}
}

func errStatus(host string, status int) error {
	return errFetchFailed("%s answered %d %s", host, status, http.StatusText(status)).With("status", status)
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	switch host := via[0].URL.Host; {
	case len(via) > maxRedirects:
		return errFetchFailed("%s redirects more than %d times", host, maxRedirects)
	case via[len(via)-1].URL.Scheme == "https" && next.URL.Scheme != "https":
		return errFetchFailed("%s redirects from https to an address without encryption", host)
	}
	// net/http would hand the former URL, secret and all, to the next host.
	next.Header.Del("Referer")
	return nil
}

// errUnreachable is like errFetchFailed, for a host that did not answer at all.
func errUnreachable(format string, args ...any) *fault.Error {
	refusal := errFetchFailed(format, args...)
	refusal.Kind = fault.Unavailable
	return refusal
}

func errFetchFailed(format string, args ...any) *fault.Error {
	return fault.New(fault.Conflict, "fetch_failed", format, args...).Hint("check the address, or try again later")
}

func fetchFault(err error, host string) error {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errUnreachable("cannot look up %s, or a host that it redirects to", host)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errFetchFailed("the certificate of %s is expired, for another name or not trusted by the server", host)
	}
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() {
		return errUnreachable("%s took too long to answer", host)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return errUnreachable("cannot connect to %s", host)
	}
	return errFetchFailed("%s did not send a whole HTTP reply", host)
}
