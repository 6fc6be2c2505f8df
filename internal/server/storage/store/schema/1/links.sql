-- A public link. hash is the SHA-256 of its secret, which is never stored.
CREATE TABLE links (
	key        INTEGER PRIMARY KEY,
	id         TEXT NOT NULL UNIQUE,
	item       INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
	hash       BLOB NOT NULL UNIQUE,
	created_at DATETIME NOT NULL,
	expires_at DATETIME NOT NULL
);
CREATE INDEX links_by_item ON links (item);
CREATE INDEX links_by_expiry ON links (expires_at);
