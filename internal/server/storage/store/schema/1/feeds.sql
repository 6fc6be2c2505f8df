-- A public feed. hash is the SHA-256 of its secret, which is never stored.
CREATE TABLE feeds (
	key        INTEGER PRIMARY KEY,
	id         TEXT NOT NULL UNIQUE,
	calendar   INTEGER NOT NULL REFERENCES calendars ON DELETE CASCADE,
	label      TEXT NOT NULL,
	hash       BLOB NOT NULL UNIQUE,
	created_at DATETIME NOT NULL,
	revoked_at DATETIME
);
CREATE INDEX feeds_by_calendar ON feeds (calendar);

-- An outside feed that calendar mirrors. url may hold a secret, and is never
-- shown. etag and last_modified are those of the version that is mirrored.
CREATE TABLE subscriptions (
	key           INTEGER PRIMARY KEY,
	id            TEXT NOT NULL UNIQUE,
	calendar      INTEGER NOT NULL UNIQUE REFERENCES calendars ON DELETE CASCADE,
	url           TEXT NOT NULL,
	host          TEXT NOT NULL,
	etag          TEXT NOT NULL DEFAULT '',
	last_modified TEXT NOT NULL DEFAULT '',
	revision      INTEGER NOT NULL DEFAULT 0,
	events        INTEGER NOT NULL DEFAULT 0,
	skipped       INTEGER NOT NULL DEFAULT 0,
	skipped_items TEXT,
	error         TEXT NOT NULL DEFAULT '',
	checked_at    DATETIME NOT NULL,
	refreshed_at  DATETIME NOT NULL
);
CREATE INDEX subscriptions_by_check ON subscriptions (checked_at);
