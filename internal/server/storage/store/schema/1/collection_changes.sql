-- The change log by collection, so that a feed reads nothing but its own
-- changes. It holds the latest change of each thing that is or was in the
-- collection. collection is a folder's or calendar's ID, or 'tasks'.
CREATE TABLE collection_changes (
	user       INTEGER NOT NULL,
	collection TEXT NOT NULL,
	id         TEXT NOT NULL,
	seq        INTEGER NOT NULL,
	PRIMARY KEY (user, collection, id)
) WITHOUT ROWID;
CREATE INDEX collection_changes_in_order ON collection_changes (user, collection, seq);
