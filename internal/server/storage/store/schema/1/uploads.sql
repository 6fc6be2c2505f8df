-- length is NULL until a deferred one is declared. received counts bytes that
-- are on disk, and the CRCs and sha256_state cover exactly those. whole is set
-- once every byte is on disk, and file once they have their path; both are JSON.
-- reserved is what counts against the user's quota.
CREATE TABLE uploads (
	id           TEXT PRIMARY KEY,
	user         INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
	state        TEXT NOT NULL,
	metadata     TEXT NOT NULL,
	path         TEXT NOT NULL,
	if_match     TEXT NOT NULL,
	modified_ns  INTEGER,
	length       INTEGER,
	received     INTEGER NOT NULL DEFAULT 0,
	crc32c       INTEGER NOT NULL DEFAULT 0,
	crc32        INTEGER NOT NULL DEFAULT 0,
	sha256_state BLOB,
	whole        TEXT,
	file         TEXT,
	expires_at   DATETIME NOT NULL,
	reserved     INTEGER AS (iif(state = 'done', 0, coalesce(length, received)))
);
CREATE INDEX open_uploads ON uploads (user, expires_at) WHERE state != 'done';
