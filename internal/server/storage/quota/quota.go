// Package quota reads and limits what each user keeps.
//
// The database keeps the totals, and the store refuses any commit that takes one
// past its limit, so no way of adding a file can miss the check, and it takes
// the same time in a Home of any size.
package quota

import "github.com/calternal/calternal/internal/server/storage/store"

// Usage is what a user keeps, and how much they may.
type Usage = store.Usage

// Of returns the usage of the user with this key.
func Of(tx *store.Tx, user int64) (Usage, error) {
	return store.One(tx, (*Usage).Fields, "SELECT used, quota, history, trash, uploads FROM usage WHERE user = ?", user)
}

// Set limits a user to quota bytes, or lifts the limit for nil. A quota below
// what is used removes nothing.
func Set(tx *store.Tx, user int64, quota *int64) error {
	return tx.Exec("UPDATE usage SET quota = ? WHERE user = ?", quota, user)
}
