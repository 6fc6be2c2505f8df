-- One row for each call of the Action gateway. user is the agent's owner. A row
-- outlives its agent, and arguments and result hold only IDs and numbers.
CREATE TABLE audit (
	key           INTEGER PRIMARY KEY,
	user          INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
	trace         TEXT NOT NULL,
	agent         TEXT NOT NULL,
	agent_name    TEXT NOT NULL,
	conversation  TEXT NOT NULL,
	call          TEXT NOT NULL,
	action        TEXT NOT NULL,
	sub_action    TEXT NOT NULL,
	resolved      TEXT NOT NULL,
	scope         TEXT NOT NULL,
	resource_kind TEXT NOT NULL,
	resource      TEXT NOT NULL,
	dry_run       INTEGER NOT NULL,
	status        TEXT NOT NULL,
	code          TEXT NOT NULL,
	confirmation  TEXT NOT NULL,
	decided_by    TEXT NOT NULL,
	arguments     TEXT NOT NULL,
	result        TEXT NOT NULL,
	at            DATETIME NOT NULL,
	completed_at  DATETIME
);
CREATE INDEX audit_by_user ON audit (user);
CREATE INDEX audit_by_agent ON audit (user, agent);
CREATE INDEX audit_paused ON audit (confirmation) WHERE confirmation != '';
