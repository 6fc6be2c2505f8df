package passkeys

import (
	"strconv"
	"testing"
	"time"

	"github.com/go-webauthn/webauthn/webauthn"
)

func TestChallengesAreBounded(t *testing.T) {
	var open ceremonies
	now := time.Now()
	for i := range 2 * maxCeremonies {
		open.add(now, signInSubject, webauthn.SessionData{Challenge: strconv.Itoa(i)})
	}
	if len(open.waiting) != maxCeremonies {
		t.Errorf("%d challenges are held, want %d", len(open.waiting), maxCeremonies)
	}
	if _, err := open.take(now, signInSubject, strconv.Itoa(2*maxCeremonies-1)); err != nil {
		t.Errorf("the newest challenge was dropped: %v", err)
	}
	open.add(now.Add(ceremonyLifetime), signInSubject, webauthn.SessionData{Challenge: "later"})
	if len(open.waiting) != 1 {
		t.Errorf("%d challenges are held after the others expired, want 1", len(open.waiting))
	}
}
