package automation

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// CursorLife is how long a cursor or an anchor lasts.
const CursorLife = 30 * 24 * time.Hour

const startAgain = "list again from the start, then follow the changes from that listing's anchor"

// Seal returns a cursor that holds key as JSON. It is encrypted, since a position
// in the change log reveals how busy the rest of the Home is. binding must name
// the list and everything that selects its rows, the grant included.
func Seal(c *api.Call, binding string, key any) (string, error) {
	codec, err := codecOf(c, binding)
	if err != nil {
		return "", err
	}
	return codec.Encode(c, key)
}

// Unseal returns the key in a cursor that Seal made for this token and binding,
// or the zero Key for no cursor. Any other text is CURSOR_INVALID. One past its
// life, or from before a restore, is CURSOR_EXPIRED.
func Unseal[Key any](c *api.Call, binding, text string) (key Key, err error) {
	codec, err := codecOf(c, binding)
	if err == nil {
		err = codec.Decode(c, text, &key)
	}
	return key, err
}

// Expired refuses a genuine cursor that can no longer be followed.
func Expired() error {
	return fault.New(fault.Conflict, CursorExpired, "the cursor has expired").Hint(startAgain)
}

// codecOf derives a key for each token, because a key is safe for only so many random nonces.
func codecOf(c *api.Call, binding string) (codec api.CursorCodec, err error) {
	secret, err := store.Value[[]byte](c.Tx, "SELECT value FROM secrets WHERE name = 'cursors'")
	if err != nil {
		return codec, err
	}
	key, err := hkdf.Expand(sha256.New, secret, c.Caller.User.ID+" "+c.Caller.Token.ID, 32)
	if err != nil {
		return codec, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return codec, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return api.CursorCodec{
		Cipher: aead, Binding: binding, Life: CursorLife, Expired: Expired(),
		Invalid: fault.New(fault.Invalid, CursorInvalid, "the cursor was not issued for this token and query").Hint(startAgain),
	}, err
}
