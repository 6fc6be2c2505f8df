package store

// cacheEntry is the last result of Cached on a connection.
type cacheEntry struct {
	key     any
	version int64
	value   any
}

// Cached returns what read would, without calling it if the connection's last call
// had the same key and no process has committed since. So read must depend only on
// key and the database, and its result must not be modified. Errors are not cached.
//
// It exists for authentication: without it, the benchmark's batch of reads takes
// about 10% more processor time.
func Cached[K comparable, T any](tx *Tx, key K, read func() (T, error)) (value T, err error) {
	// data_version does not count a connection's own changes.
	if tx.pool != tx.store.readers {
		return read()
	}
	version, err := Value[int64](tx, "PRAGMA data_version")
	if err != nil {
		return value, err
	}
	last := &tx.conn.cached
	if known, ok := last.value.(T); ok && last.version == version && last.key == any(key) {
		return known, nil
	}
	if value, err = read(); err == nil {
		*last = cacheEntry{key, version, value}
	}
	return value, err
}
