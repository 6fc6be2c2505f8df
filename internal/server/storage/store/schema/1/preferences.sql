-- A user who has chosen nothing has no row. An empty time_zone follows the
-- server's machine.
CREATE TABLE preferences (
	user      INTEGER PRIMARY KEY REFERENCES users ON DELETE CASCADE,
	time_zone TEXT NOT NULL,
	revision  INTEGER NOT NULL
);
