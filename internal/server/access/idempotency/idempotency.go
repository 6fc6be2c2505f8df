// Package idempotency stores idempotency records: the request that a key was
// used for, and its result.
//
// A record is saved in the transaction of its effect, so that neither exists
// without the other. There is one writer, so of two requests with one key the
// second always finds the record of the first.
package idempotency

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Retention is how long after its last Save a key is remembered.
const Retention = 7 * 24 * time.Hour

// Record is the idempotency record of one key.
type Record struct {
	// Fingerprint is a hash of the request, so it reveals none of its content.
	Fingerprint string
	Result      json.RawMessage
}

// Fingerprint hashes the parts of a request. Each has a length prefix, so that
// different parts never give the same input.
func Fingerprint(parts ...string) string {
	digest := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(digest, "%d:%s", len(part), part) // a hash takes every write
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}

// Find returns the record of a key. scope is the key's namespace, and must
// belong to one caller, as a token's ID does.
func Find(tx *store.Tx, scope, key string) (record Record, found bool, err error) {
	record, err = store.One(tx, func(r *Record) []any { return []any{&r.Fingerprint, store.JSON(&r.Result)} },
		"SELECT fingerprint, result FROM idempotency WHERE scope = ? AND key = ? AND saved_at > ?", scope, key, tx.Now().Add(-Retention))
	if errors.Is(err, store.ErrNoRows) {
		return record, false, nil
	}
	return record, err == nil, err
}

// Check refuses a request other than the one that r was saved for.
func (r Record) Check(fingerprint string) error {
	if r.Fingerprint != fingerprint {
		return errConflict()
	}
	return nil
}

// Save stores a key's record, or replaces its Result as the operation goes on. It
// fails if the key has an unexpired record with another Fingerprint.
func Save(tx *store.Tx, scope, key string, record Record) error {
	return tx.ExecOr(errConflict(), `INSERT INTO idempotency (scope, key, saved_at, fingerprint, result) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET serial = (SELECT max(serial) + 1 FROM idempotency),
			saved_at = excluded.saved_at, fingerprint = excluded.fingerprint, result = excluded.result
		WHERE fingerprint = excluded.fingerprint OR saved_at <= ?`,
		scope, key, tx.Now(), record.Fingerprint, cmp.Or(string(record.Result), "null"), tx.Now().Add(-Retention))
}

// Prune erases the keys that are past Retention. It stops reading at the first
// record that has not expired.
func Prune(tx *store.Tx) error {
	return tx.Exec("DELETE FROM idempotency WHERE serial < coalesce((SELECT serial FROM idempotency WHERE saved_at > ? ORDER BY serial LIMIT 1), ?)",
		tx.Now().Add(-Retention), int64(math.MaxInt64))
}

func errConflict() error {
	return fault.New(fault.Conflict, "IDEMPOTENCY_CONFLICT", "this idempotency key was used for a different request").
		Hint("repeat that request exactly, or give this one a key of its own")
}
