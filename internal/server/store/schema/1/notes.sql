-- Derived from a Note's frontmatter, so that lists read no content. A Note
-- with no properties has no row.
CREATE TABLE note_properties (
	item       INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
	properties TEXT NOT NULL
);
