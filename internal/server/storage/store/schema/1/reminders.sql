-- Derived: the reminders of open Tasks. near is when one would fire in UTC.
CREATE TABLE scheduled_reminders (
	user     INTEGER NOT NULL,
	kind     TEXT NOT NULL,
	id       TEXT NOT NULL,
	title    TEXT NOT NULL,
	anchor   TEXT NOT NULL,
	reminder TEXT NOT NULL,
	near     DATETIME NOT NULL
);
CREATE INDEX scheduled_reminders_by_id ON scheduled_reminders (id, user);
CREATE INDEX scheduled_reminders_by_time ON scheduled_reminders (user, near);

-- mark is JSON: what the block is recognised by, since nothing is written into the Note.
CREATE TABLE block_reminders (
	id         TEXT PRIMARY KEY,
	user       INTEGER NOT NULL REFERENCES users,
	item       INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
	mark       TEXT NOT NULL,
	fires_at   DATETIME NOT NULL,
	created_at DATETIME NOT NULL
);
CREATE INDEX block_reminders_by_time ON block_reminders (user, fires_at, id);
CREATE INDEX block_reminders_by_item ON block_reminders (item, fires_at, id);
