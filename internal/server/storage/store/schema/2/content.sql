-- form says what data holds: 0 the bytes, or NULL for a file in blobs/; 1 the bytes,
-- compressed; 2 a layout, which makes the content of ranges of others, its pieces.
-- A piece never has form 2, and uses counts the layouts that name it.
ALTER TABLE contents ADD COLUMN form INTEGER NOT NULL DEFAULT 0;
ALTER TABLE contents ADD COLUMN uses INTEGER NOT NULL DEFAULT 0;
CREATE INDEX layouts ON contents (hash) WHERE form = 2;

-- These are set only for a file in blobs/. sums holds the checksums of its blocks. A
-- file of format 1 gets them when it is first read, so the upgrade reads none.
ALTER TABLE contents ADD COLUMN file_size INTEGER;
ALTER TABLE contents ADD COLUMN sums BLOB;
UPDATE contents SET file_size = nullif(coalesce(
	(SELECT size FROM items WHERE hash = contents.hash),
	(SELECT size FROM revisions WHERE hash = contents.hash)), 0) WHERE data IS NULL;

-- The contents that failed their last check. piece is the stored content at fault,
-- which may be the same one.
CREATE TABLE damage (
	hash     TEXT PRIMARY KEY,
	size     INTEGER NOT NULL,
	piece    TEXT NOT NULL,
	found_at DATETIME NOT NULL
) WITHOUT ROWID;
CREATE INDEX damage_by_piece ON damage (piece);
