package transfer

import (
	"bytes"
	"net/http"
	"testing"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

func TestAPipeOverTheQuotaLeavesNothingBehind(t *testing.T) {
	g := newUploadFixture(t)
	user := g.server.Get("/api/v1/account").Text("user.id")
	g.server.Do(http.MethodPut, "/api/v1/users/"+user+"/quota", servertest.JSON{"bytes": pipeBlockBytes + 10}).Want(http.StatusOK)
	for _, size := range []int{pipeBlockBytes + 11, 3 * pipeBlockBytes} {
		err := g.PutPipe(t.Context(), "-", bytes.NewReader(make([]byte, size)), Remote{Path: "piped"}, UploadOptions{})
		if replyStatus(err) != http.StatusInsufficientStorage {
			t.Fatalf("got %v", err)
		}
		g.server.Get("/api/v1/account/usage").Has("used_bytes", "0")
	}
}
