// Package passkeytest signs tests in as a person does: through the real
// ceremonies, with a passkey in software.
package passkeytest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"slices"
	"testing"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/protocol/webauthncbor"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

// Authenticator holds one passkey, and plays the browser's part too. A test
// changes its fields to get an answer that is wrong in one way.
type Authenticator struct {
	// Origin is the page that the browser says it is on.
	Origin string
	// Host is the relying party that the passkey was made for.
	Host string
	// Handle is the user handle, in base64url.
	Handle string
	// Counter goes up by one with each answer.
	Counter uint32
	// Unverified leaves out the PIN or fingerprint.
	Unverified bool
	Key        ed25519.PrivateKey

	t  testing.TB
	id []byte
}

// NewAuthenticator returns an Authenticator that has no passkey yet.
func NewAuthenticator(t testing.TB, origin string) *Authenticator {
	return &Authenticator{t: t, Origin: origin}
}

// Create answers the options for making a passkey, and keeps that passkey.
func (a *Authenticator) Create(options servertest.Reply) servertest.JSON {
	a.t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	a.check(err)
	a.Key, a.id, a.Host, a.Handle = private, []byte(rand.Text()), options.Text("publicKey.rp.id"), options.Text("publicKey.user.id")
	// In COSE: an octet key pair, for EdDSA, on Ed25519.
	key, err := webauthncbor.Marshal(map[int]any{1: 1, 3: -8, -1: 6, -2: []byte(public)})
	a.check(err)
	var model [16]byte
	data := slices.Concat(a.data(protocol.FlagAttestedCredentialData), model[:], []byte{0, byte(len(a.id))}, a.id, key)
	attestation, err := webauthncbor.Marshal(map[string]any{"fmt": "none", "attStmt": map[string]any{}, "authData": data})
	a.check(err)
	return a.credential(servertest.JSON{
		"clientDataJSON": encode(a.clientData(protocol.CreateCeremony, options)), "attestationObject": encode(attestation),
	})
}

// Get answers the options for signing in or asserting.
func (a *Authenticator) Get(options servertest.Reply) servertest.JSON {
	a.t.Helper()
	client, data := a.clientData(protocol.AssertCeremony, options), a.data(0)
	digest := sha256.Sum256(client)
	return a.credential(servertest.JSON{
		"clientDataJSON": encode(client), "authenticatorData": encode(data), "userHandle": a.Handle,
		"signature": encode(ed25519.Sign(a.Key, slices.Concat(data, digest[:]))),
	})
}

func (a *Authenticator) data(flags protocol.AuthenticatorFlags) []byte {
	if flags |= protocol.FlagUserPresent; !a.Unverified {
		flags |= protocol.FlagUserVerified
	}
	a.Counter++
	host := sha256.Sum256([]byte(a.Host))
	return binary.BigEndian.AppendUint32(append(host[:], byte(flags)), a.Counter)
}

func (a *Authenticator) clientData(kind protocol.CeremonyType, options servertest.Reply) []byte {
	text, err := json.Marshal(protocol.CollectedClientData{Type: kind, Challenge: options.Text("publicKey.challenge"), Origin: a.Origin})
	a.check(err)
	return text
}

func (a *Authenticator) credential(response servertest.JSON) servertest.JSON {
	return servertest.JSON{"type": "public-key", "id": encode(a.id), "rawId": encode(a.id), "response": response}
}

func (a *Authenticator) check(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

func encode(data []byte) string { return base64.RawURLEncoding.EncodeToString(data) }
