package store

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/server/fault"
)

// Usage is what a user keeps, and how much they may.
type Usage struct {
	Used    int64  `json:"used_bytes" doc:"Files, the Trash, history, Office resources and unfinished uploads"`
	Quota   *int64 `json:"quota_bytes" doc:"Null for no limit"`
	History int64  `json:"history_bytes" doc:"The part of used_bytes that earlier revisions add"`
	Trash   int64  `json:"trash_bytes" doc:"The part of used_bytes that is in the Trash"`
	Uploads int64  `json:"upload_bytes" doc:"The part of used_bytes that unfinished uploads have reserved"`
}

// Fields matches the columns used, quota, history, trash and uploads.
func (u *Usage) Fields() []any { return []any{&u.Used, &u.Quota, &u.History, &u.Trash, &u.Uploads} }

// checkQuotas refuses a transaction that leaves a user with more than they had,
// and more than their quota. Only the outcome counts, so an upload can become a
// file in a full Home, and whoever is over quota can still free space.
func (tx *Tx) checkQuotas() error {
	if overdrawn, err := Value[bool](tx, "SELECT EXISTS (SELECT 1 FROM overdrafts)"); err != nil || !overdrawn {
		return err
	}
	type overdraft struct {
		before Usage
		added  int64
	}
	overdrafts, err := All(tx, func(o *overdraft) []any { return append(o.before.Fields(), &o.added) },
		"SELECT o.used, u.quota, o.history, o.trash, o.uploads, u.used - o.used FROM overdrafts o CROSS JOIN usage u USING (user)")
	if err != nil {
		return err
	}
	for _, o := range overdrafts {
		if err := o.before.Fits(o.added); err != nil {
			return err
		}
	}
	return tx.Exec("DELETE FROM overdrafts")
}

// Fits refuses more bytes than the quota leaves room for, and says what holds the space.
// The refusal shares its code with a full disk, since a client treats the two alike;
// quota_bytes tells them apart.
func (u Usage) Fits(more int64) error {
	if u.Quota == nil || more <= max(*u.Quota-u.Used, 0) {
		return nil
	}
	type holder struct {
		bytes        int64
		name, remedy string
	}
	holders := []holder{
		{u.Used - u.History - u.Trash - u.Uploads, "files", "remove files with 'calternal rm' and then 'calternal rm --permanent'"},
		{u.History, "history", "drop history with 'calternal action files drop-history --path / --confirm'"},
		{u.Trash, "the Trash", "remove what 'calternal ls --trash' shows for good"},
		{u.Uploads, "unfinished uploads", "end the uploads that 'calternal action uploads list' shows"},
	}
	slices.SortStableFunc(holders, func(a, b holder) int { return cmp.Compare(b.bytes, a.bytes) })
	var parts, remedies []string
	for _, h := range holders {
		if h.bytes > 0 {
			parts, remedies = append(parts, fmt.Sprintf("%d in %s", h.bytes, h.name)), append(remedies, h.remedy)
		}
	}
	return fault.New(fault.StorageFull, "storage_full", "this needs %d more bytes, and your quota of %d has %d left; nothing was changed (bytes in use: %s)",
		more, *u.Quota, max(*u.Quota-u.Used, 0), cmp.Or(strings.Join(parts, ", "), "none")).
		With("quota_bytes", *u.Quota).With("used_bytes", u.Used).
		With("history_bytes", u.History).With("trash_bytes", u.Trash).With("upload_bytes", u.Uploads).
		Hint("%s", strings.Join(append(remedies, "ask an administrator for more"), ", or "))
}
