-- column_id and label_ids name parts of the board's content. rank orders the
-- cards of a column, and keeps its gaps, so that taking one out moves no other.
CREATE TABLE kanban_cards (
	key          INTEGER PRIMARY KEY,
	id           TEXT NOT NULL UNIQUE,
	board        INTEGER NOT NULL REFERENCES office_resources ON DELETE CASCADE,
	column_id    TEXT NOT NULL,
	rank         INTEGER NOT NULL,
	version      INTEGER NOT NULL,
	title        TEXT NOT NULL,
	due          TEXT NOT NULL,
	label_ids    TEXT NOT NULL,
	completed_at DATETIME,
	created_at   DATETIME NOT NULL,
	updated_at   DATETIME NOT NULL,
	description  TEXT NOT NULL
);
CREATE INDEX kanban_cards_in_order ON kanban_cards (board, column_id, rank);

-- author is a name, and outlives the agent that had it.
CREATE TABLE kanban_comments (
	key        INTEGER PRIMARY KEY,
	id         TEXT NOT NULL UNIQUE,
	card       INTEGER NOT NULL REFERENCES kanban_cards ON DELETE CASCADE,
	author     TEXT NOT NULL,
	by_agent   INTEGER NOT NULL,
	created_at DATETIME NOT NULL,
	text       TEXT NOT NULL
);
CREATE INDEX kanban_comments_by_card ON kanban_comments (card);
