// Package quota reads and limits what each user keeps.
//
// The database keeps the totals, and the store refuses any commit that takes one
// past its limit, so no way of adding a file can miss the check, and it takes
// the same time in a Home of any size.
package quota

import "github.com/calternal/calternal/internal/server/storage/store"

// Usage is what a user keeps, and how much they may.
type Usage struct {
	Used  int64  `json:"used_bytes" doc:"Files, the Trash, history, Office resources and unfinished uploads"`
	Quota *int64 `json:"quota_bytes" doc:"Null for no limit"`
}

// Of returns the usage of the user with this key.
func Of(tx *store.Tx, user int64) (Usage, error) {
	return store.One(tx, func(u *Usage) []any { return []any{&u.Used, &u.Quota} }, "SELECT used, quota FROM usage WHERE user = ?", user)
}

// Set limits a user to quota bytes, or lifts the limit for nil. A quota below
// what is used removes nothing.
func Set(tx *store.Tx, user int64, quota *int64) error {
	return tx.Exec("UPDATE usage SET quota = ? WHERE user = ?", quota, user)
}

// Fits refuses more bytes than a commit would accept. It is for bytes that reach
// the disk before their transaction.
func (u Usage) Fits(more int64) error {
	if u.Quota != nil && more > max(*u.Quota-u.Used, 0) {
		return store.OverQuota(u.Used, more, *u.Quota)
	}
	return nil
}
