package httpx

import (
	"fmt"
	"net/http"
	"strings"
)

// Our server answers long work with 202 and an ID, if the request has followHeader. The
// reply to the request itself then comes from progressPath.
const (
	followHeader   = "X-Calternal-Follow"
	progressHeader = "X-Calternal-Progress"
	progressPath   = "/api/v1/progress"
)

// follow returns the real reply to a request whose first one may only say that its work
// goes on. It never sends the request again.
func (x *exchange) follow(request *http.Request, response *http.Response) (*http.Response, error) {
	asked, id := response.Request, response.Header.Get(followHeader)
	if response.StatusCode != http.StatusAccepted || id == "" {
		return response, nil
	}
	for response.Header.Get(followHeader) == id {
		_ = response.Body.Close() // it is empty
		x.showProgress(response.Header.Get(progressHeader))
		question, err := http.NewRequestWithContext(request.Context(), http.MethodGet, x.client.server.String()+progressPath, nil)
		if err != nil {
			return nil, err
		}
		overlay(question.Header, x.client.headers)
		for _, name := range []string{"Authorization", "Accept-Encoding"} {
			question.Header[name] = request.Header[name]
		}
		question.Header.Set(followHeader, id)
		if response, err = x.RoundTrip(question); err != nil {
			return nil, err
		}
	}
	// A proxy's refusal of the question, or a restarted server's, says nothing of the work.
	if response.Header.Get(followHeader) == "" {
		_ = response.Body.Close()
		return nil, fmt.Errorf("the request was accepted, but asking for its outcome gave %s", statusLine(response.StatusCode))
	}
	response.Request = asked
	return response, nil
}

func (x *exchange) showProgress(text string) {
	var done, total int
	counts, step, _ := strings.Cut(text, " ")
	if _, err := fmt.Sscanf(counts, "%d/%d", &done, &total); err == nil && x.client.progress != nil {
		x.client.progress(step, done, total)
	}
}
