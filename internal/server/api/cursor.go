package api

import (
	"bytes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/json"
	"time"

	"github.com/calternal/calternal/internal/server/fault"
)

// CursorCodec converts between a key and an opaque cursor, which stops working when
// the data folder is restored.
type CursorCodec struct {
	// Cipher, if set, makes a cursor that its holder can neither read nor forge, and
	// that decodes only with the same Binding. It must generate its own nonces.
	Cipher  cipher.AEAD
	Binding string
	// Life, if set, is how long a cursor lasts.
	Life time.Duration
	// Invalid and Expired are the errors that Decode returns.
	Invalid, Expired error
}

// cursorJSON is what a cursor holds. Clients store cursors, so its names must not change.
type cursorJSON struct {
	// Epoch is not part of the binding, so that a restore is reported as expiry.
	Epoch   string `json:"e"`
	Expires int64  `json:"x,omitempty"`
	Key     any    `json:"a"`
	// OldKey is only read. Encrypted cursors of the first release hold their key here.
	OldKey any `json:"k,omitempty"`
}

// cursorPadding keeps an encrypted cursor's length from revealing the size of its numbers.
const cursorPadding = 128

// Encode returns the cursor that holds key as JSON.
func (codec CursorCodec) Encode(c *Call, key any) (string, error) {
	content := cursorJSON{Epoch: c.Tx.Epoch(), Key: key}
	if codec.Life != 0 {
		content.Expires = c.Tx.Now().Add(codec.Life).Unix()
	}
	data, err := json.Marshal(content)
	if codec.Cipher != nil {
		data = append(data, bytes.Repeat([]byte{' '}, cursorPadding-len(data)%cursorPadding)...)
		data = codec.Cipher.Seal(nil, nil, data, []byte(codec.Binding))
	}
	return base64.RawURLEncoding.EncodeToString(data), err
}

// Decode stores the cursor's key in the value that key points to. It does nothing
// for an empty cursor.
func (codec CursorCodec) Decode(c *Call, cursor string, key any) error {
	if cursor == "" {
		return nil
	}
	data, err := base64.RawURLEncoding.Strict().DecodeString(cursor)
	if err == nil && codec.Cipher != nil {
		data, err = codec.Cipher.Open(nil, nil, data, []byte(codec.Binding))
	}
	if err != nil {
		return codec.Invalid
	}
	content := cursorJSON{Key: key, OldKey: key}
	// An authentic cursor whose key has another shape is from another version of the server.
	switch err := json.Unmarshal(data, &content); {
	case err != nil && codec.Cipher == nil:
		return codec.Invalid
	case err != nil, content.Epoch != c.Tx.Epoch(), codec.Life != 0 && c.Tx.Now().Unix() >= content.Expires:
		return codec.Expired
	}
	return nil
}

// EncodeCursor returns the cursor of a list for the position after key.
func EncodeCursor(c *Call, after any) (string, error) { return CursorCodec{}.Encode(c, after) }

// DecodeCursor returns the key in a list's cursor, or the zero Key for no cursor.
func DecodeCursor[Key any](c *Call, cursor string) (key Key, err error) {
	const hint = "start again without a cursor"
	err = CursorCodec{
		Invalid: fault.New(fault.Invalid, "cursor_invalid", "the cursor is not one of this list's").Hint(hint),
		Expired: fault.New(fault.Conflict, "cursor_expired", "the cursor is from another server, or from before a restore").Hint(hint),
	}.Decode(c, cursor, &key)
	return key, err
}
