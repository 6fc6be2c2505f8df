-- used is a running total of the bytes that a user keeps: each different content
-- of each file, in the Trash or not, with its history, and each unfinished
-- upload. So a move, a removal to the Trash and a revert cost nothing. quota is
-- NULL for no limit. office.sql adds the Office resources.
CREATE TABLE usage (
	user  INTEGER PRIMARY KEY REFERENCES users ON DELETE CASCADE,
	used  INTEGER NOT NULL DEFAULT 0,
	quota INTEGER
);

-- Whom the running transaction has taken past their quota, and what they used
-- until then. It is empty between transactions.
CREATE TABLE overdrafts (
	user INTEGER PRIMARY KEY,
	used INTEGER NOT NULL
);

CREATE TRIGGER usage_user_added AFTER INSERT ON users BEGIN
	INSERT INTO usage (user) VALUES (new.key);
END;

CREATE TRIGGER usage_overdrawn AFTER UPDATE OF used ON usage WHEN max(old.used, new.used) > new.quota BEGIN
	INSERT INTO overdrafts VALUES (old.user, old.used) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER usage_item_added AFTER INSERT ON items WHEN new.size > 0 BEGIN
	UPDATE usage SET used = used + new.size WHERE user = new.user;
END;

-- The old content is in the history by now, and goes on counting.
CREATE TRIGGER usage_item_replaced AFTER UPDATE OF hash ON items
WHEN new.hash != old.hash AND NOT EXISTS (SELECT 1 FROM revisions INDEXED BY revisions_by_hash WHERE hash = new.hash AND item = new.key) BEGIN
	UPDATE usage SET used = used + new.size WHERE user = new.user;
END;

CREATE TRIGGER usage_item_purged BEFORE DELETE ON items BEGIN
	UPDATE usage SET used = used - (SELECT sum(size) FROM (SELECT hash, size FROM revisions WHERE item = old.key UNION SELECT old.hash, old.size))
	WHERE user = old.user;
END;

-- A revision that goes with its item finds no item, and is not counted twice.
CREATE TRIGGER usage_revision_expired AFTER DELETE ON revisions
WHEN NOT EXISTS (SELECT 1 FROM revisions INDEXED BY revisions_by_hash WHERE hash = old.hash AND item = old.item) BEGIN
	UPDATE usage SET used = used - old.size WHERE user = (SELECT user FROM items WHERE key = old.item AND hash != old.hash);
END;

CREATE TRIGGER usage_upload_added AFTER INSERT ON uploads BEGIN
	UPDATE usage SET used = used + new.reserved WHERE user = new.user;
END;

CREATE TRIGGER usage_upload_changed AFTER UPDATE ON uploads WHEN new.reserved != old.reserved BEGIN
	UPDATE usage SET used = used - old.reserved + new.reserved WHERE user = new.user;
END;

CREATE TRIGGER usage_upload_removed AFTER DELETE ON uploads BEGIN
	UPDATE usage SET used = used - old.reserved WHERE user = old.user;
END;
