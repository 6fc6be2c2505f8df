-- What a bot or an agent has asked a user to allow. token is set when the
-- requester is a credential, so that revoking it withdraws its requests.
-- Expiry is not a stored state: it follows from expires_at.
CREATE TABLE approvals (
	key            INTEGER PRIMARY KEY,
	id             TEXT NOT NULL UNIQUE,
	user           INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
	token          TEXT REFERENCES tokens (id) ON DELETE CASCADE,
	kind           TEXT NOT NULL,
	requester      TEXT NOT NULL,
	requester_name TEXT NOT NULL,
	reference      TEXT NOT NULL,
	title          TEXT NOT NULL,
	summary        TEXT NOT NULL,
	needs_fresh    INTEGER NOT NULL,
	state          TEXT NOT NULL,
	created_at     DATETIME NOT NULL,
	expires_at     DATETIME NOT NULL,
	decided_at     DATETIME
);
CREATE INDEX approvals_by_user ON approvals (user);
CREATE INDEX approvals_by_token ON approvals (token);
CREATE INDEX approvals_by_expiry ON approvals (expires_at);
CREATE INDEX approvals_open ON approvals (user, expires_at) WHERE state IN ('pending', 'approved');

-- Apart from approvals, so that a list reads none of it, and erased long before.
CREATE TABLE approval_contents (
	approval INTEGER PRIMARY KEY REFERENCES approvals ON DELETE CASCADE,
	diff     TEXT NOT NULL,
	payload  TEXT NOT NULL
);
