package uploads_test

import (
	"io"
	"testing"
	"time"
)

func TestAnUploadWhoseTokenIsRevokedMidwayRecordsNoMore(t *testing.T) {
	s := start(t)
	data := random(1000)
	uri := s.create("a", len(data))
	other := s.Mint("data")
	sending := s.open(uri, "Content-Length: 1000\r\n\r\n"+data[:700])
	for s.Get(uri+"/status").Text("offset") != "700" {
		time.Sleep(10 * time.Millisecond)
	}
	s.Do("POST", "/api/v1/account/sign-out", nil).Want(204)
	_, err := io.WriteString(sending, data[700:])
	s.must(err)
	s.wantStatus(sending, 401)

	s.Token = other
	s.Do("GET", "/api/v1/files/stat/a", nil).Want(404)
	s.wantReceived(uri, data[:700])
	s.patch(uri, 700, data[700:]).Want(204)
	s.wantFile("a", data)
}
