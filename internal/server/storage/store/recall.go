package store

// recollection is the last thing that Recall read on a connection.
type recollection struct {
	key     any
	version int64
	value   any
}

// Recall returns what read would, without calling it if the connection's last
// Recall had the same key and nobody, in any process, has committed since. So read
// must depend on nothing but key and the database, and nobody may change what its
// result points to. An error is never recalled.
func Recall[K comparable, T any](tx *Tx, key K, read func() (T, error)) (value T, err error) {
	// data_version does not count a connection's own changes.
	if tx.pool != tx.store.readers {
		return read()
	}
	version, err := Value[int64](tx, "PRAGMA data_version")
	if err != nil {
		return value, err
	}
	last := &tx.conn.recalled
	if known, ok := last.value.(T); ok && last.version == version && last.key == any(key) {
		return known, nil
	}
	if value, err = read(); err == nil {
		*last = recollection{key, version, value}
	}
	return value, err
}
