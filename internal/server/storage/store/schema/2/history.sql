-- A file now counts for its size and for what its history adds to that. shared is how
-- many bytes a revision has in common with those before it, so each adds size - shared.
-- history is the sum of those, less the file's size.
ALTER TABLE items ADD COLUMN shared INTEGER NOT NULL DEFAULT 0;
ALTER TABLE items ADD COLUMN history INTEGER NOT NULL DEFAULT 0;
ALTER TABLE revisions ADD COLUMN shared INTEGER NOT NULL DEFAULT 0;

-- Format 1 shared only whole contents, so every total stays as it is.
UPDATE revisions AS r SET shared = size
WHERE EXISTS (SELECT 1 FROM revisions INDEXED BY revisions_by_hash WHERE hash = r.hash AND item = r.item AND revision < r.revision);
UPDATE items AS i SET shared = size
WHERE EXISTS (SELECT 1 FROM revisions INDEXED BY revisions_by_hash WHERE hash = i.hash AND item = i.key);
UPDATE items AS i SET history = (SELECT sum(size - shared) FROM revisions WHERE item = i.key) - shared
WHERE key IN (SELECT item FROM revisions);

-- These are the parts of used that their user can free without losing a file.
ALTER TABLE usage ADD COLUMN history INTEGER NOT NULL DEFAULT 0;
ALTER TABLE usage ADD COLUMN trash INTEGER NOT NULL DEFAULT 0;
ALTER TABLE usage ADD COLUMN uploads INTEGER NOT NULL DEFAULT 0;
UPDATE usage SET (history, trash) = (
	SELECT coalesce(sum(history), 0), coalesce(sum(size) FILTER (WHERE trashed_at IS NOT NULL), 0) FROM items WHERE user = usage.user
), uploads = (SELECT coalesce(sum(reserved), 0) FROM uploads WHERE user = usage.user);

ALTER TABLE overdrafts ADD COLUMN history INTEGER NOT NULL DEFAULT 0;
ALTER TABLE overdrafts ADD COLUMN trash INTEGER NOT NULL DEFAULT 0;
ALTER TABLE overdrafts ADD COLUMN uploads INTEGER NOT NULL DEFAULT 0;

DROP TRIGGER usage_overdrawn;
CREATE TRIGGER usage_overdrawn AFTER UPDATE OF used ON usage WHEN max(old.used, new.used) > new.quota BEGIN
	INSERT INTO overdrafts VALUES (old.user, old.used, old.history, old.trash, old.uploads) ON CONFLICT DO NOTHING;
END;

DROP TRIGGER usage_item_replaced;
DROP TRIGGER usage_revision_expired;
CREATE TRIGGER usage_item_changed AFTER UPDATE OF size, history, trashed_at ON items BEGIN
	UPDATE usage SET used = used + new.size + new.history - old.size - old.history, history = history + new.history - old.history,
		trash = trash + new.size * (new.trashed_at IS NOT NULL) - old.size * (old.trashed_at IS NOT NULL)
	WHERE user = new.user;
END;

DROP TRIGGER usage_item_purged;
CREATE TRIGGER usage_item_purged AFTER DELETE ON items BEGIN
	UPDATE usage SET used = used - old.size - old.history, history = history - old.history,
		trash = trash - old.size * (old.trashed_at IS NOT NULL)
	WHERE user = old.user;
END;

DROP TRIGGER usage_upload_added;
CREATE TRIGGER usage_upload_added AFTER INSERT ON uploads BEGIN
	UPDATE usage SET used = used + new.reserved, uploads = uploads + new.reserved WHERE user = new.user;
END;

DROP TRIGGER usage_upload_changed;
CREATE TRIGGER usage_upload_changed AFTER UPDATE ON uploads WHEN new.reserved != old.reserved BEGIN
	UPDATE usage SET used = used - old.reserved + new.reserved, uploads = uploads - old.reserved + new.reserved WHERE user = new.user;
END;

DROP TRIGGER usage_upload_removed;
CREATE TRIGGER usage_upload_removed AFTER DELETE ON uploads BEGIN
	UPDATE usage SET used = used - old.reserved, uploads = uploads - old.reserved WHERE user = old.user;
END;

-- How long a user's history is kept. One who has not chosen has no row.
CREATE TABLE retention (
	user     INTEGER PRIMARY KEY REFERENCES users ON DELETE CASCADE,
	days     INTEGER NOT NULL,
	all_days INTEGER NOT NULL
);
DROP INDEX revisions_by_age;
