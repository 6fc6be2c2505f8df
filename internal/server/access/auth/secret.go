package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"strings"
)

// NewSecret returns 130 random bits, as text that is safe in a URL.
func NewSecret() string { return strings.ToLower(rand.Text()) }

// Hash is what is stored in a secret's place. With so many random bits, a fast
// hash is enough to protect it.
func Hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}
