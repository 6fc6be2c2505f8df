-- One row. finished_at is when everything stored was last read. A check in the
-- background has read the contents up to the hash in reached, and goes on from there.
-- repaired_at is when a check last had to correct or rebuild the database.
CREATE TABLE checks (
	finished_at DATETIME,
	repaired_at DATETIME,
	reached     TEXT NOT NULL DEFAULT ''
);
INSERT INTO checks DEFAULT VALUES;
