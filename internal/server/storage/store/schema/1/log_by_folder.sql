-- The changes by which a Note left a path in a granted folder. They let a listing
-- keep its order while Notes move.
CREATE TABLE folder_moves (
	folder TEXT NOT NULL,
	seq    INTEGER NOT NULL,
	PRIMARY KEY (folder, seq)
) WITHOUT ROWID;

-- Each folder that a token is granted, if it was or is the place of the Note that
-- a change is about. A name decides what is a Note, so a rename can begin or end
-- one. A folder in the Trash holds only what went there with it, since another
-- may have taken its path.
CREATE VIEW granted_changes AS
SELECT c.seq, c.user, c.id, f.id AS folder, c.old_path != c.new_path AS moved,
	c.old_path > f.path || '/' AND c.old_path < f.path || '0' AND c.old_path LIKE '%.md' AND c.old_path NOT LIKE '%/.md' AS was_in,
	c.new_path > f.path || '/' AND c.new_path < f.path || '0' AND c.kind = 'note' AS is_in
FROM changes c CROSS JOIN grants g CROSS JOIN items f ON f.key = g.folder AND f.user = c.user
WHERE g.folder IS NOT NULL AND (f.trashed_with IS NULL OR f.trashed_with = (SELECT trashed_with FROM items WHERE id = c.id));

-- A trigger, because one statement logs all that is in a folder that moves.
CREATE TRIGGER log_by_folder AFTER INSERT ON changes
WHEN new.kind IN ('note', 'file') AND EXISTS (SELECT 1 FROM grants WHERE folder IS NOT NULL) BEGIN
	REPLACE INTO collection_changes (user, collection, id, seq)
		SELECT user, folder, id, seq FROM granted_changes WHERE seq = new.seq AND (was_in OR is_in);
	INSERT OR IGNORE INTO folder_moves (folder, seq)
		SELECT folder, seq FROM granted_changes WHERE seq = new.seq AND was_in AND moved;
END;
