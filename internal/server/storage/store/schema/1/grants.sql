-- The collections of automation tokens. A row goes with its folder or calendar,
-- so a key that is used again grants nothing.
CREATE TABLE grants (
	token    INTEGER NOT NULL REFERENCES tokens ON DELETE CASCADE,
	kind     TEXT NOT NULL, -- folder, calendar or tasks
	folder   INTEGER REFERENCES items ON DELETE CASCADE,
	calendar INTEGER REFERENCES calendars ON DELETE CASCADE
);
CREATE INDEX grants_by_token ON grants (token);
CREATE INDEX grants_by_folder ON grants (folder);
CREATE INDEX grants_by_calendar ON grants (calendar);
