package api_test

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/storage/store"
)

func TestCursorsOfTheFirstReleaseStillDecode(t *testing.T) {
	data, err := store.Open(t.Context(), t.TempDir(), store.Options{Create: true})
	if err != nil {
		t.Fatal(err)
	}
	defer data.Close()
	block, err := aes.NewCipher(make([]byte, 32))
	if err != nil {
		t.Fatal(err)
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		t.Fatal(err)
	}
	codec := api.CursorCodec{Cipher: aead, Binding: "feed", Life: time.Hour, Invalid: errors.New("invalid"), Expired: errors.New("expired")}
	err = data.Read(t.Context(), func(tx *store.Tx) error {
		c, text := &api.Call{Tx: tx}, base64.RawURLEncoding.EncodeToString
		plain := fmt.Appendf(nil, `{"e":%q,"a":7}`, tx.Epoch())
		if key, err := api.DecodeCursor[int](c, text(plain)); key != 7 || err != nil {
			t.Errorf("a list's cursor gave %d, %v", key, err)
		}
		padded := fmt.Appendf(nil, `{"e":%q,"x":%d,"k":{"s":7}}   `, tx.Epoch(), tx.Now().Unix()+60)
		var key struct{ S int }
		if err := codec.Decode(c, text(aead.Seal(nil, nil, padded, []byte("feed"))), &key); key.S != 7 || err != nil {
			t.Errorf("an encrypted cursor gave %+v, %v", key, err)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
