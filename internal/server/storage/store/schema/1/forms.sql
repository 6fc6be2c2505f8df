-- What a form's public page shows: its name and questions as they were when it
-- was last published. token, the end of the page's address, opens nothing else,
-- and is kept so that the owner can see the address again.
CREATE TABLE form_publications (
	form      INTEGER PRIMARY KEY REFERENCES office_resources ON DELETE CASCADE,
	token     TEXT NOT NULL UNIQUE,
	closed    INTEGER NOT NULL,
	name      TEXT NOT NULL,
	questions TEXT NOT NULL
);

-- once is the same for a page that is sent twice with the same answers.
CREATE TABLE form_responses (
	key          INTEGER PRIMARY KEY,
	id           TEXT NOT NULL UNIQUE,
	form         INTEGER NOT NULL REFERENCES office_resources ON DELETE CASCADE,
	once         BLOB NOT NULL,
	size         INTEGER NOT NULL,
	submitted_at DATETIME NOT NULL,
	answers      TEXT NOT NULL,
	UNIQUE (form, once)
);
CREATE INDEX form_responses_by_form ON form_responses (form, key, size);
