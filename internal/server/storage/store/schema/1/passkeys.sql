-- host is the relying party: a passkey works only on the host that it was made
-- for. handle is what the authenticator knows the user by.
CREATE TABLE passkeys (
	key           INTEGER PRIMARY KEY,
	id            TEXT NOT NULL UNIQUE,
	user          INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
	name          TEXT NOT NULL,
	host          TEXT NOT NULL,
	handle        BLOB NOT NULL,
	credential_id BLOB NOT NULL UNIQUE,
	credential    TEXT NOT NULL,
	created_at    DATETIME NOT NULL,
	last_used_at  DATETIME
);
CREATE INDEX passkeys_by_user ON passkeys (user);

-- user is who gets the passkey, except in an invitation. There it is who
-- invited, and name and role describe the user to be made.
CREATE TABLE onetime_links (
	id         TEXT NOT NULL UNIQUE,
	hash       BLOB NOT NULL UNIQUE,
	purpose    TEXT NOT NULL,
	user       INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
	name       TEXT NOT NULL COLLATE NOCASE,
	role       TEXT NOT NULL,
	created_at DATETIME NOT NULL,
	expires_at DATETIME NOT NULL
);

-- At most one row: where browsers found the server when it was last served.
CREATE TABLE address (
	only INTEGER PRIMARY KEY CHECK (only = 1),
	url  TEXT NOT NULL
);
