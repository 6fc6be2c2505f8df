package device

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/server/storage/store"
)

type state string

const (
	pending  state = "pending"
	approved state = "approved"
	denied   state = "denied"
)

// request is one device's authorization request.
type request struct {
	key                     int64
	clientID, name, address string
	// scopes are those asked for and, once approved, those granted.
	scopes               []registry.Scope
	renewal              bool
	state                state
	createdAt, expiresAt time.Time
	polledAt             *time.Time
}

const selectRequest = "SELECT key, client_id, name, address, scopes, renewal, state, created_at, expires_at, polled_at FROM device_requests "

func (r *request) fields() []any {
	return []any{&r.key, &r.clientID, &r.name, &r.address, store.JSON(&r.scopes), &r.renewal, &r.state, &r.createdAt, &r.expiresAt, &r.polledAt}
}

// newUserCode returns about 34 random bits. With no vowel or digit, it spells
// no word and has no two signs that look alike.
func newUserCode() string {
	const letters = "BCDFGHJKLMNPQRSTVWXZ"
	var code []rune
	for len(code) < 8 {
		code = append(code, slices.DeleteFunc([]rune(rand.Text()), func(r rune) bool { return !strings.ContainsRune(letters, r) })...)
	}
	return string(code[:4]) + "-" + string(code[4:8])
}

// canonicalCode normalises a typed user code, ignoring case, spaces and dashes.
func canonicalCode(userCode string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.Is(unicode.Pd, r) {
			return -1
		}
		return unicode.ToUpper(r)
	}, userCode)
}
