package store

import (
	"context"
	"time"
)

// findingWait is how long a read waits for the write lock to record what it found.
const findingWait = 2 * time.Second

// Record saves something that a read has found, such as damage, in a transaction of its
// own, whether tx only reads, fails or has ended. It runs at once, or as soon as tx has
// released the write lock. A failure is ignored, since the next read finds the same.
func (tx *Tx) Record(write func(*Tx) error) {
	tx.findings = append(tx.findings, write)
	if tx.conn == nil || tx.pool != tx.store.writer {
		tx.saveFindings()
	}
}

func (tx *Tx) saveFindings() {
	for _, write := range tx.findings {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(tx.ctx), findingWait)
		_ = (&Tx{ctx: ctx, store: tx.store, pool: tx.store.writer, begin: "BEGIN IMMEDIATE", noSync: true}).run(write)
		cancel()
	}
	tx.findings = nil
}
