-- The IDs of the folders that were above an item when it went to the Trash, as a
-- JSON array. Its path cannot tell them from later folders of the same names.
ALTER TABLE items ADD COLUMN trashed_from TEXT;

-- Format 1 did not record them. A folder on the item's path counts if it has not
-- been created, moved or restored since. The rtrim calls drop a path's last name.
UPDATE items SET trashed_from = (
	WITH RECURSIVE above (path) AS (
		SELECT items.folder
		UNION ALL
		SELECT rtrim(rtrim(path, replace(path, '/', '')), '/') FROM above WHERE path != ''
	)
	SELECT json_group_array(f.id) FROM above CROSS JOIN items f
	ON f.user = items.user AND f.path = above.path AND f.trashed_at IS NULL AND f.updated_at <= items.trashed_at
) WHERE trashed_at IS NOT NULL;

-- An agent's grant waits while its notebook is in the Trash, and ends when the
-- notebook is purged. Format 1 left such grants behind.
CREATE TRIGGER end_notebook_grants AFTER DELETE ON items WHEN old.kind = 'folder' BEGIN
	DELETE FROM agent_grants WHERE kind = 'note' AND resource = old.id;
	DELETE FROM space_resources WHERE kind = 'note' AND resource = old.id;
END;
DELETE FROM agent_grants WHERE kind = 'note' AND resource NOT IN (SELECT id FROM items);
DELETE FROM space_resources WHERE kind = 'note' AND resource NOT IN (SELECT id FROM items);
