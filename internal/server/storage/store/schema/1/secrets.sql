-- Keys that the server makes for itself and never shows. SQLite's generator is
-- ChaCha20, seeded by the operating system.
CREATE TABLE secrets (
	name  TEXT PRIMARY KEY,
	value BLOB NOT NULL
) WITHOUT ROWID;

INSERT INTO secrets VALUES ('cursors', randomblob(32));
