-- holder has the job until leased_until. requests counts how often it was asked
-- for, so that a request made while it runs is not lost when it ends.
CREATE TABLE jobs (
	key          INTEGER PRIMARY KEY,
	kind         TEXT NOT NULL,
	payload      TEXT NOT NULL,
	due_at       DATETIME NOT NULL,
	requests     INTEGER NOT NULL DEFAULT 1,
	attempts     INTEGER NOT NULL DEFAULT 0,
	holder       TEXT NOT NULL DEFAULT '',
	leased_until DATETIME NOT NULL DEFAULT 0,
	UNIQUE (kind, payload)
);
CREATE INDEX jobs_by_due ON jobs (due_at);
