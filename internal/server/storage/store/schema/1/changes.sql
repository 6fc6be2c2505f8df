-- The last of each user's changes that was pruned. Keeping it by user lets the
-- cursor of a quiet Home stay good however busy the others are.
CREATE TABLE pruned_changes (
	user INTEGER PRIMARY KEY,
	seq  INTEGER NOT NULL
);
