package httpx_test

import (
	"net/http"
	"testing"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
)

func TestAnOmittedReplyNamesTheLimit(t *testing.T) {
	server := serve(t, answer(http.StatusOK, `{"status":200,"omitted":true}`+"\n"))
	var settled error
	err := connect(t, server.URL, httpx.Options{}).Batch(t.Context(), []httpx.Request{write("/api/v1/notes", "{}")}, true,
		func(_ httpx.Reply, err error) { settled = err })
	if err != nil {
		t.Fatal(err)
	}
	wantFailure(t, settled, failure.Failed, "was applied", "1 MiB")
}
