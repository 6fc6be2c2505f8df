-- What can be searched. A row never changes: a new text gets a new row, so doc
-- orders them by when they were written. A file's row has item, and takes its
-- ID, path and text from there; any other has key, id, title and text.
-- marks, title_terms and body_terms are folded terms joined by spaces. The long
-- columns come last, where reading the others does not touch them.
CREATE TABLE documents (
	doc         INTEGER PRIMARY KEY AUTOINCREMENT,
	user        INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
	kind        TEXT NOT NULL,
	item        INTEGER REFERENCES items ON DELETE CASCADE,
	key         INTEGER,
	id          TEXT NOT NULL,
	length      INTEGER NOT NULL,
	title       TEXT NOT NULL,
	marks       TEXT NOT NULL,
	title_terms TEXT NOT NULL,
	text        TEXT NOT NULL,
	body_terms  TEXT NOT NULL
);
CREATE UNIQUE INDEX documents_by_item ON documents (item) WHERE item IS NOT NULL;
CREATE UNIQUE INDEX documents_by_key ON documents (kind, key) WHERE key IS NOT NULL;

CREATE VIRTUAL TABLE search_index USING fts5 (title_terms, body_terms, marks,
	content = documents, content_rowid = doc, columnsize = 0, tokenize = "ascii tokenchars '_'");
INSERT INTO search_index (search_index, rank) VALUES ('secure-delete', 1);
-- With more, a merge of two segments that was asked for in steps could stall.
INSERT INTO search_index (search_index, rank) VALUES ('usermerge', 2);
-- A view of the index, with a row for each occurrence of a term.
CREATE VIRTUAL TABLE search_index_terms USING fts5vocab (search_index, instance);

-- The index catches up just before each commit: it takes in the documents after
-- indexed.doc, and drops the retired ones. unscrubbed counts the commits that
-- only marked theirs as deleted, since the index was last rewritten.
CREATE TABLE indexed (doc INTEGER NOT NULL, unscrubbed INTEGER NOT NULL DEFAULT 0);
INSERT INTO indexed (doc) VALUES (0);
CREATE TABLE retired (doc INTEGER PRIMARY KEY, title_terms TEXT, body_terms TEXT, marks TEXT);
CREATE TRIGGER retire AFTER DELETE ON documents WHEN old.doc <= (SELECT doc FROM indexed) BEGIN
	INSERT INTO retired VALUES (old.doc, old.title_terms, old.body_terms, old.marks);
END;

-- kinds is a JSON array.
CREATE TABLE saved_searches (
	key        INTEGER PRIMARY KEY,
	id         TEXT NOT NULL UNIQUE,
	user       INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
	name       TEXT NOT NULL,
	query      TEXT NOT NULL,
	kinds      TEXT NOT NULL,
	folder     TEXT NOT NULL,
	revision   INTEGER NOT NULL,
	created_at DATETIME NOT NULL,
	updated_at DATETIME NOT NULL,
	UNIQUE (user, name)
);
