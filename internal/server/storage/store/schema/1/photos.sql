-- A row for each file that is or was a photo. kind is empty once it no longer
-- is one, so that a rename there and back loses no favourite.
--
-- taken is in Unix milliseconds. When floating, the camera named no zone, and
-- taken is its clock read as UTC: the Home's zone places it when it is read.
CREATE TABLE photos (
	item       INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
	user       INTEGER NOT NULL,
	kind       TEXT NOT NULL,
	taken      INTEGER NOT NULL,
	floating   INTEGER NOT NULL,
	utc_offset INTEGER,
	source     TEXT NOT NULL,
	width      INTEGER NOT NULL,
	height     INTEGER NOT NULL,
	favourite  INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX photos_by_time ON photos (user, floating, taken);
CREATE INDEX favourite_photos ON photos (user, floating, taken) WHERE favourite;
CREATE INDEX videos_by_time ON photos (user, floating, taken) WHERE kind = 'video';

CREATE TABLE albums (
	key        INTEGER PRIMARY KEY,
	id         TEXT NOT NULL UNIQUE,
	user       INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
	name       TEXT NOT NULL,
	revision   INTEGER NOT NULL,
	created_at DATETIME NOT NULL,
	updated_at DATETIME NOT NULL,
	UNIQUE (user, name)
);

CREATE TABLE album_photos (
	album INTEGER NOT NULL REFERENCES albums ON DELETE CASCADE,
	item  INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
	PRIMARY KEY (album, item)
) WITHOUT ROWID;
CREATE INDEX album_photos_by_item ON album_photos (item);
