-- Derived from a Note's frontmatter, so that lists read no content. A Note
-- with no properties has no row.
CREATE TABLE note_properties (
	item       INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
	properties TEXT NOT NULL
);

-- Finds a Note by its file's name, in whichever folder.
CREATE INDEX notes_by_name ON items (user, ltrim(substr(path, length(folder) + 1), '/') COLLATE NOCASE)
	WHERE trashed_at IS NULL AND kind = 'note';

-- The state of a folder as a notebook. One that never had any has no row.
CREATE TABLE notebooks (
	item       INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
	user       INTEGER NOT NULL,
	is_default INTEGER NOT NULL,
	archived   INTEGER NOT NULL
);
CREATE INDEX notebooks_by_user ON notebooks (user, archived);
