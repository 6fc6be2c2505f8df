package account_test

import (
	"testing"
	"time"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

func TestTokenInUseExpiresWithNoWriteBetween(t *testing.T) {
	s := servertest.Start(t)
	short := s.As(s.Do("POST", tokens, body{"name": "short", "scopes": []string{"account"}, "expires_in_days": 1}).Text("token"))
	short.Get(account)
	short.Get(account)
	s.Advance(24 * time.Hour)
	short.Do("GET", account, nil).Fails(401, "unauthenticated")
}
