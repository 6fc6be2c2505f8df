-- due and reminders are JSON. A Task is due on a date or at an instant, and a
-- date belongs to no zone.
CREATE TABLE tasks (
	key        INTEGER PRIMARY KEY,
	id         TEXT NOT NULL UNIQUE,
	user       INTEGER NOT NULL REFERENCES users,
	title      TEXT NOT NULL,
	folded     TEXT NOT NULL,
	notes      TEXT NOT NULL,
	due        TEXT NOT NULL,
	priority   INTEGER NOT NULL,
	reminders  TEXT NOT NULL,
	revision   INTEGER NOT NULL,
	created_at DATETIME NOT NULL,
	updated_at DATETIME NOT NULL,
	done_at    DATETIME,
	trashed_at DATETIME
);
CREATE INDEX tasks_by_title ON tasks (user, folded);
CREATE INDEX tasks_in_trash ON tasks (user) WHERE trashed_at IS NOT NULL;

-- Derived: a Task's place in each list that holds it. It has a row for each of
-- its tags and their ancestors, and one for the empty tag, so any filter is an
-- index range in the order of the list. rank is the priority, negated.
CREATE TABLE task_places (
	task    INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
	tag     TEXT NOT NULL,
	user    INTEGER NOT NULL,
	trashed INTEGER NOT NULL,
	done    INTEGER NOT NULL,
	timed   INTEGER NOT NULL,
	due     INTEGER NOT NULL,
	rank    INTEGER NOT NULL,
	id      TEXT NOT NULL,
	PRIMARY KEY (task, tag)
) WITHOUT ROWID;
CREATE INDEX task_places_by_due ON task_places (user, tag, trashed, done, timed, due, rank, task);
CREATE INDEX task_places_on_calendar ON task_places (user, done, timed, due, id) WHERE tag = '' AND trashed = 0;
CREATE INDEX task_places_by_rank ON task_places (user, tag, trashed, done, timed, rank, due, task);
