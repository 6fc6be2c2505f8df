package store

import "github.com/calternal/calternal/internal/server/fault"

// checkQuotas refuses a transaction that leaves a user with more than they had,
// and more than their quota. Only the outcome counts, so an upload can become a
// file in a full Home, and whoever is over quota can still free space.
func (tx *Tx) checkQuotas() error {
	type overdraft struct{ before, after, quota int64 }
	overdrafts, err := All(tx, func(o *overdraft) []any { return []any{&o.before, &o.after, &o.quota} },
		"SELECT o.used, u.used, coalesce(u.quota, u.used) FROM overdrafts o CROSS JOIN usage u USING (user)")
	if err != nil || len(overdrafts) == 0 {
		return err
	}
	for _, o := range overdrafts {
		if o.after > max(o.before, o.quota) {
			return OverQuota(o.before, o.after-o.before, o.quota)
		}
	}
	return tx.Exec("DELETE FROM overdrafts")
}

// OverQuota refuses to add more bytes to those used. It shares its code with a
// full disk, since a client treats the two alike; quota_bytes tells them apart.
func OverQuota(used, more, quota int64) *fault.Error {
	return fault.New(fault.StorageFull, "storage_full", "this needs %d more bytes, and your quota of %d has %d left; nothing was changed",
		more, quota, max(quota-used, 0)).With("quota_bytes", quota).With("used_bytes", used).
		Hint("remove files from the Trash for good, end uploads shown by 'calternal action uploads list', or ask an administrator for more")
}
