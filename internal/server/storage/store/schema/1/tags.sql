-- A tagged thing has a row for each of its tags and for each tag above those,
-- so "this tag and all below it" is one equality. own marks the former.
CREATE TABLE tags (
	kind TEXT NOT NULL,
	tag  TEXT NOT NULL,
	key  INTEGER NOT NULL,
	user INTEGER NOT NULL,
	own  INTEGER NOT NULL,
	PRIMARY KEY (kind, tag, key)
) WITHOUT ROWID;
CREATE INDEX tags_by_owner ON tags (kind, key, own, user);

-- An item's key may be given out again.
CREATE TRIGGER untag_purged AFTER DELETE ON items BEGIN
	DELETE FROM tags WHERE kind = 'note' AND key = old.key;
END;

-- What it takes to undo a rename.
CREATE TABLE tag_renames (
	key        INTEGER PRIMARY KEY,
	id         TEXT NOT NULL UNIQUE,
	user       INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
	old_tag    TEXT NOT NULL,
	new_tag    TEXT NOT NULL,
	created_at DATETIME NOT NULL,
	undone_at  DATETIME
);

-- A thing went from the revision earlier to revision. A Note's history has what
-- it was before; anything else has its earlier tags here, as JSON.
CREATE TABLE tag_rename_items (
	rename   INTEGER NOT NULL REFERENCES tag_renames ON DELETE CASCADE,
	kind     TEXT NOT NULL,
	key      INTEGER NOT NULL,
	id       TEXT NOT NULL,
	title    TEXT NOT NULL,
	earlier  INTEGER NOT NULL,
	revision INTEGER NOT NULL,
	tags     TEXT NOT NULL,
	PRIMARY KEY (rename, kind, key)
) WITHOUT ROWID;
CREATE INDEX tag_rename_items_by_id ON tag_rename_items (id, revision);
