CREATE TABLE calendars (
	key        INTEGER PRIMARY KEY,
	id         TEXT NOT NULL UNIQUE,
	user       INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
	name       TEXT NOT NULL COLLATE NOCASE,
	is_default INTEGER NOT NULL,
	read_only  INTEGER NOT NULL,
	archived   INTEGER NOT NULL,
	revision   INTEGER NOT NULL,
	trashed_at DATETIME
);
CREATE INDEX calendars_by_user ON calendars (user, name);

-- start is a wall clock in zone, or wherever the reader is if zone is empty.
-- length is in nanoseconds. exceptions is NULL for an event with none.
CREATE TABLE events (
	key         INTEGER PRIMARY KEY,
	id          TEXT NOT NULL UNIQUE,
	user        INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
	calendar    INTEGER NOT NULL REFERENCES calendars ON DELETE CASCADE,
	revision    INTEGER NOT NULL,
	start       DATETIME NOT NULL,
	length      INTEGER NOT NULL,
	all_day     INTEGER NOT NULL,
	zone        TEXT NOT NULL,
	rule        TEXT NOT NULL,
	exceptions  TEXT,
	status      TEXT NOT NULL,
	title       TEXT NOT NULL,
	location    TEXT NOT NULL,
	reminders   TEXT,
	uid         TEXT NOT NULL,
	created_at  DATETIME NOT NULL,
	updated_at  DATETIME NOT NULL,
	trashed_at  DATETIME,
	description TEXT NOT NULL,
	UNIQUE (calendar, uid)
);
CREATE INDEX events_by_start ON events (user, trashed_at IS NULL, start);
CREATE INDEX events_by_calendar ON events (user, calendar, trashed_at IS NULL, start);
CREATE INDEX events_with_reminders ON events (user, reminders) WHERE reminders IS NOT NULL;
CREATE INDEX events_with_exceptions ON events (user) WHERE exceptions IS NOT NULL;

-- Stretches of time, in Unix seconds, that cover every occurrence of an event
-- outside the Trash. A span is shorter than reach, one of a few sizes, so those
-- that touch a window are one index range for each calendar and size.
CREATE TABLE event_spans (
	calendar INTEGER NOT NULL,
	reach    INTEGER NOT NULL,
	first    INTEGER NOT NULL,
	event    INTEGER NOT NULL REFERENCES events ON DELETE CASCADE,
	last     INTEGER NOT NULL,
	PRIMARY KEY (calendar, reach, first, event)
) WITHOUT ROWID;
CREATE INDEX event_spans_by_event ON event_spans (event);
