-- DATETIME columns hold Unix milliseconds.

-- One row. A restored backup gets a new epoch, which ends every ETag and
-- cursor that was handed out before. switched_off, here for the whole server
-- and in users for one, has a bit for each surface that is turned off.
CREATE TABLE meta (
	epoch        TEXT NOT NULL,
	switched_off INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE users (
	key          INTEGER PRIMARY KEY,
	id           TEXT NOT NULL UNIQUE,
	name         TEXT NOT NULL UNIQUE COLLATE NOCASE,
	role         TEXT NOT NULL,
	disabled     INTEGER NOT NULL DEFAULT 0,
	switched_off INTEGER NOT NULL DEFAULT 8, -- WebMCP, until its user wants it
	created_at   DATETIME NOT NULL
);

-- Credentials of every kind. prefixes is NULL for the whole Home.
CREATE TABLE tokens (
	key         INTEGER PRIMARY KEY,
	id          TEXT NOT NULL UNIQUE,
	user        INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
	kind        TEXT NOT NULL,
	name        TEXT NOT NULL,
	hash        BLOB NOT NULL UNIQUE,
	scopes      TEXT NOT NULL,
	read_only   INTEGER NOT NULL,
	prefixes    TEXT,
	asserted_at DATETIME NOT NULL,
	created_at  DATETIME NOT NULL,
	expires_at  DATETIME
);
CREATE INDEX tokens_by_user ON tokens (user, created_at, id);

-- data is NULL when the content is in a file named by its hash.
CREATE TABLE contents (
	hash   TEXT NOT NULL UNIQUE,
	crc32c INTEGER NOT NULL,
	crc32  INTEGER NOT NULL,
	data   BLOB
);

-- An item in the Trash keeps the path that it had. trashed_with is the item
-- whose removal took it there, which may be itself.
CREATE TABLE items (
	key          INTEGER PRIMARY KEY,
	id           TEXT NOT NULL UNIQUE,
	user         INTEGER NOT NULL REFERENCES users,
	kind         TEXT NOT NULL,
	path         TEXT NOT NULL,
	folder       TEXT NOT NULL,
	revision     INTEGER NOT NULL,
	hash         TEXT NOT NULL,
	size         INTEGER NOT NULL,
	modified_ns  INTEGER NOT NULL,
	created_at   DATETIME NOT NULL,
	updated_at   DATETIME NOT NULL,
	trashed_at   DATETIME,
	trashed_with INTEGER
);
CREATE UNIQUE INDEX items_by_path ON items (user, path) WHERE trashed_at IS NULL;
CREATE INDEX items_by_folder ON items (user, folder, path) WHERE trashed_at IS NULL;
CREATE INDEX notes_by_path ON items (user, path) WHERE trashed_at IS NULL AND kind = 'note';
CREATE INDEX folders_by_path ON items (user, path) WHERE trashed_at IS NULL AND kind = 'folder';
CREATE INDEX trash_by_path ON items (user, path) WHERE trashed_at IS NOT NULL;
CREATE INDEX trash_roots_by_path ON items (user, path) WHERE trashed_with = key;
CREATE INDEX trash_by_root ON items (trashed_with, path) WHERE trashed_with IS NOT NULL;
CREATE INDEX items_by_hash ON items (hash);

-- What an item was before each of its changes.
CREATE TABLE revisions (
	item        INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
	revision    INTEGER NOT NULL,
	path        TEXT NOT NULL,
	hash        TEXT NOT NULL,
	size        INTEGER NOT NULL,
	saved_at    DATETIME NOT NULL,
	replaced_at DATETIME NOT NULL,
	PRIMARY KEY (item, revision)
) WITHOUT ROWID;
CREATE INDEX revisions_by_hash ON revisions (hash);
CREATE INDEX revisions_by_age ON revisions (replaced_at);

-- AUTOINCREMENT: a sequence number is never used twice, even after pruning.
CREATE TABLE changes (
	seq      INTEGER PRIMARY KEY AUTOINCREMENT,
	user     INTEGER NOT NULL,
	kind     TEXT NOT NULL,
	id       TEXT NOT NULL,
	revision INTEGER NOT NULL,
	old_path TEXT NOT NULL,
	new_path TEXT NOT NULL,
	deleted  INTEGER NOT NULL,
	at       DATETIME NOT NULL
);
CREATE INDEX changes_by_user ON changes (user);
