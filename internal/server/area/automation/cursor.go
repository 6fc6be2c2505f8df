package automation

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// CursorLife is how long a cursor or an anchor lasts.
const CursorLife = 30 * 24 * time.Hour

// padTo keeps a cursor's length from telling how large the numbers in it are.
const padTo = 128

const startAgain = "list again from the start, then follow the changes from that listing's anchor"

type sealed[Key any] struct {
	// Epoch is inside, not part of the binding, so that a restore reads as expiry.
	Epoch   string `json:"e"`
	Expires int64  `json:"x"`
	Key     Key    `json:"k"`
}

// Seal returns a cursor that holds key as JSON. It is encrypted, since a place
// in the change log tells how busy the rest of the Home is. binding must name
// the list and everything that selects its rows, the grant included.
func Seal[Key any](c *api.Call, binding string, key Key) (string, error) {
	box, err := boxOf(c)
	if err != nil {
		return "", err
	}
	plain, err := json.Marshal(sealed[Key]{Epoch: c.Tx.Epoch(), Expires: c.Tx.Now().Add(CursorLife).Unix(), Key: key})
	if err != nil {
		return "", err
	}
	plain = append(plain, bytes.Repeat([]byte{' '}, padTo-len(plain)%padTo)...)
	return base64.RawURLEncoding.EncodeToString(box.Seal(nil, nil, plain, []byte(binding))), nil
}

// Unseal returns the key in a cursor that Seal made for this token and binding,
// or the zero Key for no cursor. Any other text is CURSOR_INVALID. One past its
// life, or from before a restore, is CURSOR_EXPIRED.
func Unseal[Key any](c *api.Call, binding, text string) (key Key, err error) {
	if text == "" {
		return key, nil
	}
	box, err := boxOf(c)
	if err != nil {
		return key, err
	}
	raw, err := base64.RawURLEncoding.Strict().DecodeString(text)
	if err == nil {
		raw, err = box.Open(nil, nil, raw, []byte(binding))
	}
	if err != nil {
		return key, fault.New(fault.Invalid, CursorInvalid, "the cursor was not issued for this token and query").Hint(startAgain)
	}
	// Only another version of the server can have sealed a key of another shape.
	var opened sealed[Key]
	if json.Unmarshal(raw, &opened) != nil || opened.Epoch != c.Tx.Epoch() || c.Tx.Now().Unix() >= opened.Expires {
		return key, Expired()
	}
	return opened.Key, nil
}

// Expired refuses a genuine cursor that can no longer be followed.
func Expired() error {
	return fault.New(fault.Conflict, CursorExpired, "the cursor has expired").Hint(startAgain)
}

// boxOf has a key for each token, so no token's cursors wear out another's.
func boxOf(c *api.Call) (cipher.AEAD, error) {
	secret, err := store.Value[[]byte](c.Tx, "SELECT value FROM secrets WHERE name = 'cursors'")
	if err != nil {
		return nil, err
	}
	key, err := hkdf.Expand(sha256.New, secret, c.Caller.User.ID+" "+c.Caller.Token.ID, 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
