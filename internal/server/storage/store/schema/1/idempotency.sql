-- What each idempotency key was used for, and what came of it.
-- serial follows saved_at, which so needs no index: each costs a page in every commit.
CREATE TABLE idempotency (
	serial      INTEGER PRIMARY KEY,
	scope       TEXT NOT NULL,
	key         TEXT NOT NULL,
	saved_at    DATETIME NOT NULL,
	fingerprint TEXT NOT NULL,
	result      TEXT NOT NULL,
	UNIQUE (scope, key)
);
