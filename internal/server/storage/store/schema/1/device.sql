-- A device that waits to be signed in. Both of its codes are kept as hashes.
-- An approval lasts only as long as the session that gave it.
CREATE TABLE device_requests (
	key         INTEGER PRIMARY KEY,
	device_code BLOB NOT NULL UNIQUE,
	user_code   BLOB NOT NULL UNIQUE,
	client_id   TEXT NOT NULL,
	name        TEXT NOT NULL,
	address     TEXT NOT NULL,
	scopes      TEXT NOT NULL,
	renewal     INTEGER NOT NULL,
	state       TEXT NOT NULL,
	session     TEXT REFERENCES tokens (id) ON DELETE CASCADE,
	user        INTEGER,
	asserted_at DATETIME,
	created_at  DATETIME NOT NULL,
	expires_at  DATETIME NOT NULL,
	polled_at   DATETIME
);
