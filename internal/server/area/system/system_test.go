package system_test

import (
	"testing"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

func TestTheOpenAPIDocumentFitsAReply(t *testing.T) {
	reply := servertest.Start(t).Get("/api/v1/system/openapi").Has("info.title", "calternal")
	if len(reply.Body) > 1<<20 {
		t.Errorf("it has %d bytes, more than a client accepts", len(reply.Body))
	}
}
