package passkeys

import (
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/onetime"
)

const (
	ceremonyLifetime = 5 * time.Minute
	maxCeremonies    = 4096
)

// CeremonyOptions is the reply of every begin route.
type CeremonyOptions struct {
	PublicKey json.RawMessage `json:"publicKey" doc:"For PublicKeyCredential.parseCreationOptionsFromJSON or parseRequestOptionsFromJSON"`
}

// CeremonyAnswer is in the body of every finish route.
type CeremonyAnswer struct {
	Credential json.RawMessage `json:"credential" doc:"What PublicKeyCredential.toJSON returns"`
}

// ceremonies holds the pending challenges, oldest first. They are kept in memory,
// so that an unauthenticated caller cannot cause disk writes, and so that a
// rollback cannot restore a used challenge.
type ceremonies struct {
	mutex   sync.Mutex
	waiting []*ceremony
}

type ceremony struct {
	// subject names the kind of ceremony, and the link or session that it is for.
	subject string
	session webauthn.SessionData
	expires time.Time
}

// add stores a challenge. When the list is full the oldest is evicted, so that a
// past flood locks nobody out.
func (cs *ceremonies) add(now time.Time, subject string, session webauthn.SessionData) {
	cs.mutex.Lock()
	defer cs.mutex.Unlock()
	for len(cs.waiting) >= maxCeremonies || len(cs.waiting) > 0 && !now.Before(cs.waiting[0].expires) {
		cs.waiting = cs.waiting[1:]
	}
	cs.waiting = append(cs.waiting, &ceremony{subject: subject, session: session, expires: now.Add(ceremonyLifetime)})
}

// take removes a challenge, and returns its session if it is for this subject and
// has not expired.
func (cs *ceremonies) take(now time.Time, subject, challenge string) (webauthn.SessionData, error) {
	cs.mutex.Lock()
	defer cs.mutex.Unlock()
	if i := slices.IndexFunc(cs.waiting, func(c *ceremony) bool { return c.session.Challenge == challenge }); i >= 0 {
		found := cs.waiting[i]
		cs.waiting = slices.Delete(cs.waiting, i, i+1)
		if found.subject == subject && now.Before(found.expires) {
			return found.session, nil
		}
	}
	return webauthn.SessionData{}, fault.New(fault.Forbidden, "challenge_invalid", "this attempt took too long, or was already answered").Hint("try again")
}

func relyingParty(c *api.Call) (*webauthn.WebAuthn, error) {
	base := onetime.Localhost(api.Origin(c))
	if base == nil {
		return nil, fault.New(fault.Conflict, "public_url_required", "this server does not know its own address, so passkeys work only on localhost").
			Hint("start it with 'calternal serve DIR --public-url https://HOST'")
	}
	timeout := webauthn.TimeoutConfig{Timeout: ceremonyLifetime}
	return webauthn.New(&webauthn.Config{
		RPID: base.Hostname(), RPDisplayName: "calternal",
		RPOrigins:             []string{(&url.URL{Scheme: base.Scheme, Host: base.Host}).String()},
		AttestationPreference: protocol.PreferNoAttestation,
		AuthenticatorSelection: protocol.AuthenticatorSelection{
			RequireResidentKey: new(true), ResidentKey: protocol.ResidentKeyRequirementRequired, UserVerification: protocol.VerificationRequired,
		},
		Timeouts: webauthn.TimeoutsConfig{Login: timeout, Registration: timeout},
		// No extension is asked for or read, and password managers report some anyway.
		ExtensionsUnsolicitedOutputPolicy: protocol.UnsolicitedOutputPolicyIgnore,
	})
}

func options[T any](value T) (CeremonyOptions, error) {
	text, err := json.Marshal(value)
	return CeremonyOptions{PublicKey: text}, err
}

// errRefused converts a WebAuthn error into a 403. A 401 would tell a signed-in page
// that its session has ended.
func errRefused(err error) error {
	if cause, ok := errors.AsType[*protocol.Error](err); ok {
		return fault.New(fault.Forbidden, "passkey_refused", "the passkey's answer is not valid").With("reason", cause.Details).
			Hint("open the server at the address that 'calternal serve' was given, and try again")
	}
	return fault.New(fault.Forbidden, "passkey_refused", "the passkey's answer cannot be read").Hint("try again")
}
