-- What each idempotency key was used for, and what came of it.
CREATE TABLE idempotency (
	scope       TEXT NOT NULL,
	key         TEXT NOT NULL,
	fingerprint TEXT NOT NULL,
	result      TEXT NOT NULL,
	saved_at    DATETIME NOT NULL,
	PRIMARY KEY (scope, key)
);
CREATE INDEX idempotency_by_age ON idempotency (saved_at);
