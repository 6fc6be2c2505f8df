package outbound

import (
	"bytes"
	"context"
	"net/http"
	"time"
)

// Post sends body once, and fails unless the reply is a success. It follows no
// redirect, which would carry the body elsewhere or drop it. Its errors say as
// little as those of Fetch.
func (d Dialer) Post(ctx context.Context, address string, header http.Header, body []byte, timeout time.Duration) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return errFetchFailed("the address is not a valid URL")
	}
	request.Header = header
	request.Header.Set("User-Agent", "calternal")
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := (&http.Client{Transport: d.transport(), CheckRedirect: stay, Timeout: timeout}).Do(request)
	if err != nil {
		return fetchFault(err, request.URL.Host)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return errStatus(request.URL.Host, response.StatusCode)
	}
	return nil
}
