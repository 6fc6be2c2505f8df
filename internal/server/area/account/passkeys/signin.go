package passkeys

import (
	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

const (
	// attempts names the rate limit that the ceremonies share.
	attempts      = "passkey"
	signInSubject = "sign in"
)

// SignedIn is the reply of a ceremony after which the browser's session is fresh.
type SignedIn struct {
	User auth.User `json:"user"`
}

func (cs *ceremonies) beginSignIn(c *api.Call, _ *struct{}) (CeremonyOptions, error) {
	return cs.beginProof(c, signInSubject)
}

func (cs *ceremonies) finishSignIn(c *api.Call, in *struct{ Body CeremonyAnswer }) (SignedIn, error) {
	passkey, err := cs.finishProof(c, signInSubject, in.Body)
	if err != nil {
		return SignedIn{}, err
	}
	return startSession(c, passkey)
}

func (cs *ceremonies) beginAssertion(c *api.Call, _ *struct{}) (CeremonyOptions, error) {
	return cs.beginProof(c, "assert "+c.Caller.Token.ID)
}

func (cs *ceremonies) finishAssertion(c *api.Call, in *struct{ Body CeremonyAnswer }) (SignedIn, error) {
	passkey, err := cs.finishProof(c, "assert "+c.Caller.Token.ID, in.Body)
	if err != nil {
		return SignedIn{}, err
	}
	if passkey.user != c.Caller.User.Key {
		return SignedIn{}, fault.New(fault.Forbidden, "passkey_refused", "that passkey is another user's").Hint("choose one of %s's", c.Caller.User.Name)
	}
	return SignedIn{User: c.Caller.User}, auth.Assert(c.Tx, c.Caller.Token.ID)
}

// beginProof asks for any passkey to sign in with, or else for one of the caller's.
func (cs *ceremonies) beginProof(c *api.Call, subject string) (CeremonyOptions, error) {
	if err := api.Throttle(c, attempts); err != nil {
		return CeremonyOptions{}, err
	}
	party, err := relyingParty(c)
	if err != nil {
		return CeremonyOptions{}, err
	}
	request, session, err := party.BeginDiscoverableLogin()
	if err != nil {
		return CeremonyOptions{}, err
	}
	if subject != signInSubject {
		// This only spares the user a choice. Whose passkey answered is checked afterwards.
		own, err := credentialsOf(c.Tx, c.Caller.User.Key, party.Config.RPID)
		if err != nil {
			return CeremonyOptions{}, err
		}
		request.Response.AllowedCredentials = own.CredentialDescriptors()
	}
	cs.hold(c.Tx.Now(), subject, *session)
	return options(request.Response)
}

// finishProof returns the passkey that signed the challenge.
func (cs *ceremonies) finishProof(c *api.Call, subject string, in CeremonyAnswer) (passkey Passkey, err error) {
	if err := api.Throttle(c, attempts); err != nil {
		return passkey, err
	}
	party, err := relyingParty(c)
	if err != nil {
		return passkey, err
	}
	answer, err := protocol.ParseCredentialRequestResponseBytes(in.Credential)
	if err != nil {
		return passkey, refused(err)
	}
	session, err := cs.take(c.Tx.Now(), subject, answer.Response.CollectedClientData.Challenge)
	if err != nil {
		return passkey, err
	}
	passkey, err = store.One(c.Tx, (*Passkey).fields, selectPasskeys+"WHERE credential_id = ? AND host = ?", answer.RawID, party.Config.RPID)
	if err != nil {
		return passkey, store.OrElse(err, fault.New(fault.Forbidden, "passkey_unknown", "this server does not know that passkey").
			Hint("choose another, or ask whoever runs this server for a recovery link"))
	}
	// The credential's ID has named the user. An authenticator that was given a
	// list may leave the handle out; one that it does send must match.
	session.UserID = passkey.handle
	credential, err := party.ValidateLogin(holder{handle: passkey.handle, credentials: []webauthn.Credential{passkey.credential}}, session, answer)
	if err != nil {
		return passkey, refused(err)
	}
	if credential.Authenticator.CloneWarning {
		return passkey, fault.New(fault.Forbidden, "passkey_refused", "the passkey's counter went backwards, so it may have been copied").
			Hint("sign in with another passkey, and remove this one")
	}
	return passkey, c.Tx.Exec("UPDATE passkeys SET credential = ?, last_used_at = ? WHERE key = ?", store.JSON(credential), c.Tx.Now(), passkey.key)
}

// startSession names the session after its passkey, so that a list tells them apart.
func startSession(c *api.Call, passkey Passkey) (SignedIn, error) {
	user, err := auth.UserByKey(c.Tx, passkey.user)
	if err != nil {
		return SignedIn{}, err
	}
	_, secret, err := auth.Issue(c.Tx, user, auth.Token{Kind: auth.KindSession, Name: "Browser (" + passkey.Name + ")"}, c.Tx.Now())
	if err != nil {
		return SignedIn{}, err
	}
	api.SetSession(c, secret)
	return SignedIn{User: user}, nil
}
